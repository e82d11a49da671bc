"""Six models that an analyst would try on a table. Each takes training features and targets, and rows to predict."""

import lightgbm
import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from scipy.optimize import minimize
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

PENALTIES = np.logspace(-3, 4, 29)
KNOTS = 6
FOREST_SIZE = 300
LEAVES = (4, 12, 31)
MOST_ROUNDS, PATIENCE = 2000, 40
BOOSTING = {
    "learning_rate": 0.05,
    "min_data_in_leaf": 5,
    "feature_fraction": 0.8,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "num_threads": 1,
    "seed": 0,
    "verbose": -1,
}
MOST_INDICATOR_LEVELS = 30  # CatBoost encodes a category of more levels by its targets
KERNEL_ROWS, KERNEL_ITERATIONS = 400, 30  # for learning a Gaussian process's length scales
LENGTH_SCALES = (0.03, 300)  # in standard deviations


def encoder(for_numbers):
    """Fills and marks gaps, applies a step to the numbers, and gives each level an indicator."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), for_numbers)
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((numbers, make_column_selector(dtype_include="number")), remainder=levels)


def ridge(x, y, new):
    """A line, with λ by leave-one-out."""
    return make_pipeline(encoder(StandardScaler()), RidgeCV(PENALTIES)).fit(x, y).predict(new)


def splines(x, y, new):
    """A cubic spline for each number, with one λ by leave-one-out."""
    return make_pipeline(encoder(SplineTransformer(KNOTS)), RidgeCV(PENALTIES)).fit(x, y).predict(new)


def extra_trees(x, y, new):
    """With scikit-learn's defaults, but more trees."""
    forest = ExtraTreesRegressor(FOREST_SIZE, random_state=0)
    return make_pipeline(encoder("passthrough"), forest).fit(x, y).predict(new)


def boosting(x, y, new, objective="l2"):
    """LightGBM, with the size and number of trees chosen by five folds."""
    both = pd.concat([x, new])
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    rows = lightgbm.Dataset(both[: len(x)], y, params=BOOSTING, free_raw_data=False)
    folds = KFold(5, shuffle=True, random_state=0)
    settings, tried = BOOSTING | {"objective": objective}, []
    for leaves in LEAVES:
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        history = lightgbm.cv(settings | {"num_leaves": leaves}, rows, MOST_ROUNDS, folds, callbacks=[stop])
        (errors,) = (values for name, values in history.items() if name.endswith("-mean"))
        tried.append((errors[-1], leaves, len(errors)))
    _, leaves, rounds = min(tried)
    return lightgbm.train(settings | {"num_leaves": leaves}, rows, rounds).predict(both[len(x) :])


def catboost(x, y, new):
    """CatBoost with its defaults, except that most categories get indicators."""
    categories = list(x.select_dtypes(exclude="number"))
    x, new = (rows.astype(dict.fromkeys(categories, "string")) for rows in (x, new))
    gaps = dict.fromkeys(categories, "")
    model = CatBoostRegressor(one_hot_max_size=MOST_INDICATOR_LEVELS, silent=True, allow_writing_files=False)
    return model.fit(x.fillna(gaps), y, cat_features=categories).predict(new.fillna(gaps))


def gaussian_process(x, y, new):
    """A Matérn kernel with a length scale for each column, which is learned on some rows and then fitted to all."""
    encoding = encoder(StandardScaler())
    x, new = encoding.fit_transform(x), encoding.transform(new)
    scaled = (y.to_numpy() - y.mean()) / y.std()
    width = x.shape[1]
    signal = ConstantKernel() * Matern(np.full(width, np.sqrt(width)), LENGTH_SCALES, nu=2.5)
    learner = GaussianProcessRegressor(signal + WhiteKernel(0.1), optimizer=brief_search)
    kernel = learner.fit(x[:KERNEL_ROWS], scaled[:KERNEL_ROWS]).kernel_
    return y.mean() + y.std() * GaussianProcessRegressor(kernel, optimizer=None).fit(x, scaled).predict(new)


def brief_search(objective, start, bounds):
    """scikit-learn's own optimizer for a kernel, with a limit on its iterations."""
    options = {"maxiter": KERNEL_ITERATIONS}
    found = minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options)
    return found.x, found.fun


PEERS = {
    "ridge": ridge,
    "splines": splines,
    "extra trees": extra_trees,
    "LightGBM": boosting,
    "CatBoost": catboost,
    "Gaussian process": gaussian_process,
}
