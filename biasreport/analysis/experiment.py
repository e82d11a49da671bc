"""One experiment, from its search to its results."""

from dataclasses import dataclass

from biasreport import results
from biasreport.analysis import views
from biasreport.analysis.bootstrap import Bootstrap, bootstrap
from biasreport.analysis.final import fit_final
from biasreport.analysis.fit_findings import fit_findings
from biasreport.analysis.learning import learning_curve
from biasreport.analysis.pitfalls import trainer_for
from biasreport.analysis.references import References
from biasreport.analysis.scoring import Scorer
from biasreport.analysis.search import Search, search
from biasreport.analysis.study import Study
from biasreport.analysis.verdict import Diagnosis, diagnose
from biasreport.data.passes import PlacedRows
from biasreport.model import predictor_of
from biasreport.spec.experiment import Experiment


@dataclass(frozen=True)
class Outcome:
    """`result` still lacks what takes a pass over the rows, which all experiments share."""

    result: results.Experiment
    validator: Scorer
    tester: Scorer


def run_experiment(
    study: Study, settings: Experiment, references: References | None, shown: PlacedRows | None
) -> Outcome:
    found = search(study, settings)
    row, penalty = found.rows[found.selected[0]], float(found.lambdas[found.selected[1]])
    trainer = trainer_for(study, settings, row.degree)
    final = fit_final(trainer, found)
    diagnosis, resampled = Diagnosis(), Bootstrap([], {})
    if references:
        degrees = [each.degree for each in found.rows]
        diagnosis = diagnose(study, found, references)
        resampled = bootstrap(trainer_for(study, settings, degrees[-1]), degrees, penalty)
    predictor = predictor_of(study.features, final.model)
    result = results.Experiment(
        name=settings.name,
        verdict=diagnosis.verdict,
        more_data=diagnosis.more_data,
        evidence=diagnosis.evidence,
        selected=final.selected,
        findings=fit_findings(study, found, final),
        grid=_grid_points(found),
        learning_curve=learning_curve(trainer, penalty),
        decomposition=resampled.parts,
        model=final.model,
        losses=None,
        curves=views.curves_of(study, predictor, resampled.refits.get(row.degree)),
        residuals=[] if shown is None else views.rounded(shown.y - predictor.values(shown.x)),
        trace=final.trace,
    )
    return Outcome(result, row.scorer_of(found.selected[1]), final.tester)


def _grid_points(found: Search) -> list[results.GridPoint]:
    return [
        results.GridPoint(
            degree=row.degree,
            penalty=penalty,
            train_cost=row.train[n],
            validation_cost=row.validation[n],
            validation_se=row.error[n],
            iterations=None if row.iterations is None else int(row.iterations[n]),
            converged=bool(row.converged[n]),
        )
        for row in found.rows
        for n, penalty in enumerate(found.lambdas)
        if n >= row.skipped
    ]
