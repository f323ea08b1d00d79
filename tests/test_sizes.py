"""A result that cannot fit is made lazily or refused. One process, short of memory, tries all."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's memory figures"),
    pytest.mark.slow,
]

PROGRAM = """
import json, os, pickle, sys, threading, time

def stop_above(most):
    # Polars reserves far more address space than it uses, so the cap is on resident memory.
    while int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE") < most:
        time.sleep(0.01)
    os._exit(9)

threading.Thread(target=stop_above, args=[2**30], daemon=True).start()

import numpy as np, polars as pl, polars_eval as pe
from sklearn.model_selection import check_cv

row = pl.col("row")
table = pl.select(row=pl.int_range(200_000)).with_columns(
    y_true=row % 4000, y_pred=row % 3999, g=row // 4000, hit=row % 2, y_score=row / 200_000
)
lazy, many = table.lazy(), list(range(1000))
copies = [pl.col("y_pred").alias(str(i)) for i in range(7)]
pairs = pe.cv(table.head(50_000).eval.kfold("loo"))
for call in json.load(sys.stdin):
    try:
        found = eval(call)
    except pe.EvalError as error:
        found = str(error)
    print(json.dumps(found), flush=True)
"""
REFUSED = {
    "table.eval.confusion(by='g')": "50 confusion matrices of up to 4,000 classes would take 800,",
    "lazy.eval.confusion(by='g').select('count').head(1).collect()": "50 confusion matrices",
    "table.eval.confusion(y_pred=copies)": "7 confusion matrices",
    "table.eval.confusion(labels=many, by='row')": "labels in 200,000 groups",
    "lazy.eval.confusion(labels=many, by='y_pred').collect()": "labels in 3,999 groups",
    "table.eval.plot.confusion(by='g')": "50 confusion matrices",
    "table.eval.class_metrics(labels=many, by='row')": "labels in 200,000 groups",
    "lazy.eval.metrics(labels=many, average='macro', by='row').collect()": "labels in 200,000",
    "table.eval.thresholds('hit', at=many, by='row')": "at in 200,000 groups",
    "lazy.eval.thresholds('hit', at=many, by='row').collect()": "at in 200,000 groups",
    "table.eval.thresholds('hit', at=range(10**10))": "at would take 10,000,000,000 rows",
    "table.eval.class_metrics(labels=range(10**10))": "labels would take 10,000,000,000 rows",
    "table.eval.confusion(labels=range(10**10))": "labels would take 10,000,000,000 rows",
    "table.eval.interval('hit', 'hit', method='bootstrap', resamples=10**9)": "resamples would",
    "table.eval.compare('hit', 'hit', 1 - pl.col('hit'), resamples=10**9)": "resamples would",
    "pe.error_distribution(10**9, 0.1)": "n=1000000000 would take 1,000,000,001 rows",
    "pe.error_distribution(10**12, 0.1)": "n=1000000000000 would",
    "pe.cv(table.eval.holdout().with_columns(draws=10**6))": "'draws' would take 160,000,000,000",
}
ANSWERED = {
    # The largest group's square, times the groups, would be over the limit.
    "table.head(1200).eval.confusion(by=pl.max_horizontal(row, 499)).height": 500**2 + 700,
    "table.eval.calibration('hit', bins=2**31 - 1).height": 200_000,
    "table.eval.calibration('hit', bins=2**31 - 1, strategy='quantile').height": 200_000,
    "table.eval.gains('hit', bins=2**31 - 1).height": 200_000,
    "round(table.eval.auc('hit', resolution=2**31 - 1)['auc'].item(), 3)": 0.5,
    "lazy.eval.roc('hit', resolution=2**31 - 1).collect().height": 200_001,
    "table.head(100).eval.kfold(2**31 - 1, stable=True, key='row').height": 100,
    "[isinstance(pairs, list), len(pairs), len(pairs[0]), len(pairs[-3:] + pairs[:2])]": [
        *(True, 50_000, 2, 5)
    ],
    "[len(part) for part in pairs[-1]]": [49_999, 1],
    "bool((np.sort(np.concatenate(pairs[7])) == np.arange(50_000)).all())": True,
    "[sum(len(train) for train, _ in pairs[::16]) for _ in range(2)]": [3125 * 49_999] * 2,
    "[len(part) for part in next(check_cv(pairs).split())]": [49_999, 1],
    "check_cv(pairs).get_n_splits()": 50_000,
    "pickle.loads(pickle.dumps(pairs[:9]))[8][1].tolist() == pairs[8][1].tolist()": True,
    "repr(pairs[0])": "(<49999 train rows>, <1 test rows>)",
}


@pytest.fixture(scope="module")
def found():
    calls = [*REFUSED, *ANSWERED]
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        input=json.dumps(calls),
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    results = list(map(json.loads, done.stdout.splitlines()))
    assert done.returncode == 0, f"{calls[len(results) :][:1]} ended the process: {done.stderr}"
    return dict(zip(calls, results, strict=True))


@pytest.mark.parametrize("call", REFUSED)
def test_a_result_that_cannot_fit_is_refused(found, call):
    assert REFUSED[call] in found[call]
    assert "over the limit of 100,000,000 rows in a result; " in found[call]


@pytest.mark.parametrize("call", ANSWERED)
def test_a_large_option_needs_little_memory(found, call):
    assert found[call] == ANSWERED[call]
