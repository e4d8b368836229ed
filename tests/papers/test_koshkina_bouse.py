import csv
import io

import numpy as np
import pytest
from support.scenes import sphere_head

from earpoint.cli.main import main
from earpoint.errors import EarpointError
from earpoint.heads.sphere import sphere_responses
from earpoint.papers.koshkina_bouse import AZIMUTHS_DEG, Outcome, reproduce


def test_the_papers_order_holds_on_kemar(data, tmp_path, capsys):
    head = data / "train/heads/mit-kemar.sofa"
    options = ["--head", str(head), "--test-patterns", "3", "-o", str(tmp_path), "--format", "csv"]
    assert main(["reproduce", "koshkina-bouse", *options]) == 0

    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header == ["model", "feature", "success_pct", "paper_success_pct"]
    success_pct = {(olive, feature): float(pct) for olive, feature, pct, _ in rows}
    assert success_pct["LSO", "decimation"] >= 99
    for olive in ("LSO", "MSO"):
        assert success_pct[olive, "decimation"] > success_pct[olive, "rms"] + 20
    assert sorted(path.stem[-1] for path in tmp_path.glob("*.png")) == list("3456")


def test_errors_are_sorted_into_kinds():
    answers_deg = np.repeat(AZIMUTHS_DEG[:, None], 2, axis=1)
    assert Outcome(answers_deg).kinds_of_error_pct() == {}
    answers_deg[0, 0], answers_deg[20, 1] = -85, -10
    outcome = Outcome(answers_deg)
    assert list(outcome.kinds_of_error_pct().values()) == [50, 50, 50]
    assert outcome.success_pct[[0, 1, 20]].tolist() == [50, 100, 50]


def test_a_head_that_misses_a_side_is_refused():
    with pytest.raises(EarpointError, match="nothing was measured near"):
        reproduce(sphere_responses(azimuths_deg=np.arange(0.0, 91, 15)))


def test_no_test_patterns_is_refused():
    with pytest.raises(EarpointError, match="`test_patterns`"):
        reproduce(sphere_head(), test_patterns=0)
