"""glmnet's lasso and elastic net."""
