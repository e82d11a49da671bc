"""How new observations scatter around a final model, learned from its errors on held-out rows."""
