from functools import partial

import numpy as np
import pytest
from scipy import stats

from cogmaps.stats import many_studies

PAIRS = [
    (many_studies.welch, partial(stats.ttest_ind, equal_var=False, nan_policy="omit")),
    (many_studies.paired_t, partial(stats.ttest_rel, nan_policy="omit")),
    (many_studies.mann_whitney, partial(stats.mannwhitneyu, method="asymptotic", nan_policy="omit")),
    (many_studies.wilcoxon, partial(stats.wilcoxon, method="asymptotic", nan_policy="omit")),
    (many_studies.pearson, stats.pearsonr),
    (many_studies.spearman, stats.spearmanr),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_p_and_direction_are_scipys_with_ties_gaps_and_constant_samples(ours, theirs, monkeypatch):
    monkeypatch.setattr(many_studies, "_VALUES_AT_ONCE", 70)
    rng = np.random.default_rng(0)
    x, y = studies = rng.normal(size=(2, 30, 9))
    x += rng.choice([-2, 2], (30, 1)) + y * rng.choice([-1, 1], (30, 1))
    studies[:, :20] = studies[:, :20].round()
    studies[:, :10][rng.random((2, 10, 9)) < 0.15] = np.nan
    x[0], y[0], x[1], y[1], x[2] = 1, 1, 2, 1, np.nan
    found = ours(x, y)
    two_sided, greater = (
        np.array([theirs(*study, alternative=side).pvalue for study in zip(x, y, strict=True)])
        for side in ("two-sided", "greater")
    )
    np.testing.assert_allclose(np.nan_to_num(found.p, nan=1), np.nan_to_num(two_sided, nan=1), atol=1e-12)
    share = partial(many_studies.share_significant, ours, x, y, 0.05)
    assert 0 < share(1) == np.mean(greater < 0.025) < share(0) == np.mean(two_sided < 0.05)
