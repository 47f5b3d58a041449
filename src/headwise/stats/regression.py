"""Logistic regression with intervals that allow for the items of a sentence going together."""

import numpy as np
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

# A weak normal prior on each slope keeps it finite where a factor alone decides the outcome.
PRIOR_SD = 2.5


def odds_ratios(factors: np.ndarray, outcome: np.ndarray, sentence: np.ndarray) -> np.ndarray:
    """(factor, 3): the odds ratio for one unit of each factor with the others fixed, and its 95% interval.

    The standard error is the larger of the model's own and the sandwich estimate over sentences;
    the sandwich alone is far too small when a factor separates the outcomes.
    """
    fit = LogisticRegression(C=PRIOR_SD**2, solver="newton-cholesky", tol=1e-8).fit(factors, outcome)
    design = np.column_stack([np.ones(len(factors)), factors])
    p = fit.predict_proba(factors)[:, 1]
    prior = np.diag([0.0] + [PRIOR_SD**-2] * factors.shape[1])
    bread = np.linalg.inv(design.T @ (design * (p * (1 - p))[:, None]) + prior)
    scores = np.zeros((sentence.max() + 1, design.shape[1]))
    np.add.at(scores, sentence, design * (outcome - p)[:, None])
    error = np.sqrt(np.maximum(np.diag(bread), np.diag(bread @ scores.T @ scores @ bread)))[1:]
    return np.exp(fit.coef_[0][:, None] + norm.ppf(0.975) * error[:, None] * [0, -1, 1])
