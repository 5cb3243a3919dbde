"""R's `step` and glmnet's lasso. Arrays only."""
