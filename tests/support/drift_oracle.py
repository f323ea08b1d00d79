"""`drift` by its definitions, a slice at a time. A row is a dict of `week, s, w, copies, unit`."""

import itertools
import math
from collections import defaultdict

import numpy as np
import polars as pl
from scipy import stats

NUDGE = 1e-12


def amount(row):
    return row["w"] * row["copies"]


def total(rows):
    return math.fsum(map(amount, rows))


def scored(rows):
    return [row for row in rows if row["s"] is not None]


def split(rows, *keys):
    parts = defaultdict(list)
    for row in rows:
        parts[tuple(row[key] for key in keys)].append(row)
    return parts


def row_squares(rows):
    return sum(row["copies"] * row["w"] ** 2 for row in rows) / total(rows) ** 2


def kish(rows):
    if rows[0]["unit"] is None:
        return 1 / row_squares(rows)
    return total(rows) ** 2 / sum(total(each) ** 2 for each in split(rows, "unit").values())


def shares(rows, scores, whole):
    parts = split(rows, "s")
    return [total(parts[score,]) / whole for score in scores]


def psi_and_ks(own, rest, bins):
    scores = sorted({row["s"] for row in scored(own + rest)})
    mine, theirs = (shares(side, scores, total(scored(side)) or 1) for side in (own, rest))
    up_to = list(itertools.accumulate(theirs))
    gaps = [abs(a - b) for a, b in zip(itertools.accumulate(mine), up_to, strict=True)]
    ends = {sum(u < k / bins - NUDGE for u in up_to) + 1 for k in range(1, bins)}
    alone = [i for i, share in enumerate(theirs) if share > 1 / bins + NUDGE]
    cuts = {0, len(scores), len(scores) + 1, *ends, *alone, *(i + 1 for i in alone)}
    mine, theirs = (shares(side, [*scores, None], total(side)) for side in (own, rest))
    psi = 0
    for low, high in itertools.pairwise(sorted(cuts)):
        p, q = sum(mine[low:high]), sum(theirs[low:high])
        if p or q:
            p, q = p or 0.5 / kish(own), q or 0.5 / kish(rest)
            psi += (p - q) * math.log(p / q)
    return psi, max(gaps) if scored(own) and scored(rest) else None


def mid_ranks(group, among):
    scores = sorted({row["s"] for row in group})
    parts = shares(among, scores, total(among))
    ranks = (
        up_to - part / 2 for up_to, part in zip(itertools.accumulate(parts), parts, strict=True)
    )
    return dict(zip(scores, ranks, strict=True))


class Difference:
    """Of the two sides' means of a value, which is a function of the score."""

    def __init__(self, own, rest, group, value):
        self.sides, self.group, self.value = (own, rest), group, value
        self.means = [self.mean(side) for side in self.sides]
        self.is_clustered = own[0]["unit"] is not None
        self.sizes = np.array([kish(side) for side in self.sides])
        self.rows = np.array([1 / row_squares(side) for side in self.sides])
        self.freedom = max(1, self.sizes.min() - 1)

    def mean(self, rows, centre=0, power=1):
        terms = (amount(row) * (self.value(row["s"]) - centre) ** power for row in rows)
        return math.fsum(terms) / total(rows)

    def observed(self, scales=(1, 1)):
        sums = defaultdict(float)
        for side, mean, factor in zip(
            self.sides, self.means, np.multiply(scales, [1, -1]), strict=True
        ):
            whole = total(side)
            for row in side:
                term = factor * row["w"] / whole * (self.value(row["s"]) - mean)
                if self.is_clustered:
                    sums[row["unit"]] += term * row["copies"]
                else:
                    sums[id(row)] = term * math.sqrt(row["copies"])
        return sum(each**2 for each in sums.values())

    def modelled(self):
        """Give the variance of one row, and that of the difference."""
        centre = self.mean(self.group)
        variance = self.mean(self.group, centre, 2)
        if not self.is_clustered:
            return variance, variance * (1 / self.rows).sum()
        near, far = [(0, 0)], [(0, 0)]
        for unit in split(self.group, "unit").values():
            cells = [
                (total(cell) / total(unit), self.mean(cell, centre), cell)
                for cell in split(unit, "week").values()
            ]
            for _, residual, cell in cells:
                alone = row_squares(cell)
                near.append((residual**2 - alone * self.mean(cell, centre, 2), 1 - alone))
            far += [
                (a * b * x * y, a * b) for (a, x, _), (b, y, _) in itertools.permutations(cells, 2)
            ]
        near, far = (a / b if b > 1e-6 else 0 for a, b in (np.sum(near, 0), np.sum(far, 0)))
        far = np.clip(far, 0, variance)
        near = np.clip(near, far, variance)
        units, cells = defaultdict(float), 0
        for side, whole in zip(
            self.sides, (total(self.sides[0]), -total(self.sides[1])), strict=True
        ):
            for (unit, _), cell in split(side, "unit", "week").items():
                units[unit] += total(cell) / whole
                cells += (total(cell) / whole) ** 2
        shared = far * sum(each**2 for each in units.values()) + (near - far) * cells
        return variance, shared + (variance - near) * (1 / self.rows).sum()

    def p_value(self, square):
        if not self.is_clustered:
            return stats.chi2.sf(square, 1)
        own, rest = ({row["unit"] for row in side} for side in self.sides)
        degrees = min(self.freedom + 10, len(own | rest) - 1)
        return stats.f.sf(square, 1, degrees) if min(len(own), len(rest)) >= 2 else None

    def of_means(self):
        observed = self.observed(np.sqrt(self.sizes / np.maximum(self.sizes - 1, 1e-12)))
        variance = (self.freedom * observed + 10 * self.modelled()[1]) / (self.freedom + 10)
        return self.p_value((self.means[0] - self.means[1]) ** 2 / max(variance, 1e-24))

    def of_shares(self, is_tail=False):
        means, (variance, modelled) = np.array(self.means), self.modelled()
        if set(means) in ({0}, {1}):
            return None
        binomial = (np.maximum(means * (1 - means), 1e-9) / self.rows).sum()
        effect = max(self.observed() / binomial, modelled / variance / (1 / self.rows).sum(), 1)
        table = np.array([means, 1 - means]) * self.rows / effect
        if is_tail and table[0].sum() <= 4.5:
            return None
        if is_tail and max(means) < 2 * min(means) * (1 - 1e-12):
            return self.p_value(0)
        return self.p_value(stats.chi2_contingency(table, lambda_="log-likelihood").statistic)


def p_value(own, rest, group, ks, has_reference):
    tests = [Difference(own, rest, group, lambda s: s is None).of_shares()]
    if ks is not None:
        own, rest, group = map(scored, (own, rest, group))
        among = rest if has_reference else group
        usual, rank = mid_ranks(group, among), mid_ranks(group, group)
        for end in (0, 1):
            beyond = {s: abs(u - end) <= 0.01 + NUDGE for s, u in usual.items()}
            outermost = (min, max)[end](row["s"] for row in among)
            beyond[outermost] |= shares(among, [outermost], total(among))[0] <= 0.05 + NUDGE
            tests.append(Difference(own, rest, group, beyond.get).of_shares(is_tail=True))
        if own[0]["unit"] is None:
            tests.append(stats.kstwobign.sf(ks / math.sqrt(1 / kish(own) + 1 / kish(rest))))
        else:
            for value in (rank.get, lambda s: abs(rank[s] - 0.5)):
                tests.append(Difference(own, rest, group, value).of_means())
    tests = [p for p in tests if p is not None]
    return min(1, len(tests) * min(tests)) if tests else None


def slowly(table, reference=None, bins=10, weight=None, weight_kind=None, cluster=None):
    weights = {"w": 1, "copies": 1} | {"copies" if weight_kind == "counts" else "w": weight or 1}
    results = []
    for (g,), part in table.select("g", "week", "s", unit=cluster, **weights).group_by("g"):
        rows = part.to_dicts()
        for week in set(part["week"]) - set(reference or []):
            others = reference or set(part["week"]) - {week}
            own, rest = (
                [row for row in rows if row["week"] in weeks] for weeks in ([week], others)
            )
            sizes = len(scored(own)), len(own) - len(scored(own)), len(scored(rest))
            own, rest, group = (list(filter(amount, side)) for side in (own, rest, rows))
            psi = ks = p = None
            if own and rest:
                psi, ks = psi_and_ks(own, rest, bins)
                p = p_value(own, rest, group, ks, reference is not None)
            clusters = [len({row["unit"] for row in scored(own)})] if cluster else []
            results.append((g, week, *sizes, psi, ks, p, *clusters))
    schema = dict.fromkeys(["g", "week", "n", "n_dropped", "n_reference"], pl.Int64)
    schema |= dict.fromkeys(["psi", "ks", "p_value"], pl.Float64)
    schema |= {"n_clusters": pl.Int64} if cluster else {}
    return pl.DataFrame(results, schema, orient="row").sort("g", "week", nulls_last=True)
