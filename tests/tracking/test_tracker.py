"""The tracker, fed with evidence whose truth is known exactly."""

import numpy as np
import pytest

from earpoint.angles import arc_deg, fold_deg
from earpoint.errors import EarpointError
from earpoint.methods.contract import Grid, Thresholds
from earpoint.methods.steered.layout import CIRCLE, FRONT
from earpoint.tracking.estimates import Evidence
from earpoint.tracking.options import TrackingOptions
from earpoint.tracking.tracker import Tracker
from earpoint.util.options import settle_options

HOP_S = 0.064
THRESHOLDS = Thresholds(start={"mass": 0.8}, keep={"mass": 0.45})


def follow(frames, grid=FRONT, yaws_deg=None, thresholds=THRESHOLDS, measures=None, **options):
    """`frames` holds an {azimuth_deg: probability} for each frame."""
    step_deg = np.diff(grid.azimuths_deg)[0]
    density = np.zeros((len(frames), len(grid.azimuths_deg)))
    for row, sources in zip(density, frames, strict=True):
        for azimuth_deg, probability in sources.items():
            row += probability * np.maximum(
                1 - arc_deg(azimuth_deg, grid.azimuths_deg) / step_deg, 0
            )
    tracker = Tracker(grid, HOP_S, thresholds, settle_options(TrackingOptions, options))
    measures = {"level_db": np.full_like(density, -30), **(measures or {})}
    evidence = Evidence(HOP_S * np.arange(len(frames)), grid.azimuths_deg, density, measures)
    return tracker.follow(evidence, yaws_deg), tracker.sources()


def numbers(rows):
    return [row.source for row in rows]


@pytest.mark.parametrize(("grid", "truth_deg"), [(FRONT, 31.7), (FRONT, -90), (CIRCLE, -178.5)])
def test_answers_are_continuous_and_keep_their_probability(grid, truth_deg):
    (row,), (source,) = follow([{truth_deg: 0.95}], grid)
    assert (row.azimuth_deg, row.confidence) == pytest.approx((truth_deg, 0.95))
    assert (source.azimuth_deg, source.confidence) == pytest.approx((truth_deg, 0.95))
    assert (row.mirror_deg is None) == (grid is CIRCLE)


def test_an_empty_frame_still_gives_a_row():
    rows, sources = follow([{}, {10: 0.2}])
    assert [(row.time_s, row.azimuth_deg) for row in rows] == [(0, None), (HOP_S, None)]
    assert sources == []


def test_a_source_must_be_sure_to_appear_and_less_sure_to_stay():
    rows, _ = follow([{10: p} for p in (0.6, 0.95, 0.6, 0.2)])
    assert numbers(rows) == [None, 1, 1, None]


def test_each_peak_is_judged_by_the_methods_measures_at_its_own_direction():
    heard = np.outer([0.6, 0.9, 0.6, 0.2], FRONT.azimuths_deg < 0)
    thresholds = Thresholds(start={"heard": 0.8}, keep={"heard": 0.4})
    rows, _ = follow([{40: 0.99, -30: 0.2}] * 4, thresholds=thresholds, measures={"heard": heard})
    assert [row.azimuth_deg for row in rows] == [None, *[pytest.approx(-30)] * 2, None]


@pytest.mark.parametrize("least", [0.1, 0.5, 0.7, 0.9])
def test_a_least_confidence_only_hides_answers(least):
    frames = [{10: p, -50: q} for p, q in np.random.default_rng(0).uniform(0.2, 1, (40, 2))]
    for shown, every in zip(follow(frames, min_confidence=least), follow(frames), strict=True):
        assert [row for row in shown if row.source] == [
            row for row in every if row.source and row.confidence >= least
        ]
    assert len({row.time_s for row in follow(frames, min_confidence=least)[0]}) == len(frames)


def test_forcing_gives_the_best_guess_only():
    rows, sources = follow([{10: 0.01, 60: 0.002}, {-50: 0.02}, {}], min_confidence=0)
    assert [row.azimuth_deg for row in rows] == [pytest.approx(10), pytest.approx(-50), None]
    assert [source.azimuth_deg for source in sources] == [pytest.approx(-50)]


def test_another_talker_is_a_jump_and_the_first_gets_their_number_back():
    rows, sources = follow([{0: 1}] * 5 + [{25: 1}] * 20 + [{1: 1}] * 5)
    assert numbers(rows) == [1] * 5 + [2] * 20 + [1] * 5
    assert [(s.source, s.active_s) for s in sources] == [(2, 20 * HOP_S), (1, 10 * HOP_S)]


def test_a_number_is_forgotten_after_the_memory():
    rows, sources = follow([{0: 1}] + [{}] * 30 + [{0: 1}], memory_s=1)
    assert (rows[0].source, rows[-1].source, len(sources)) == (1, 2, 2)


def test_a_walker_keeps_their_number_through_a_pause():
    frames = [{} if 25 <= n < 35 else {-70 + 50 * HOP_S * n: 1} for n in range(42)]
    assert set(numbers(follow(frames)[0])) == {1, None}


def test_the_limit_on_sources_keeps_the_surest():
    rows, _ = follow([{-40: 0.94, 0: 0.99, 50: 0.96}], sources=2)
    assert [round(row.azimuth_deg) for row in rows] == [0, 50]


def test_a_coarse_grid_vouches_for_less():
    (row,), _ = follow([{30: 1}], Grid(np.arange(-90.0, 91, 30), mirrored=True))
    assert row.confidence == pytest.approx(20 / 30)


def test_the_offset_turns_both_twins():
    (row,), (source,) = follow([{30: 1}], offset_deg=45)
    assert row[2:4] == source[1:3] == pytest.approx((75, -165))


@pytest.mark.parametrize("turn_deg", [-30, 30, 140])
@pytest.mark.parametrize("world_deg", [-160, -25, 10, 160, 180])
def test_a_turn_tells_front_from_back(world_deg, turn_deg):
    yaws_deg = np.interp(np.arange(30), [8, 20], [0, turn_deg])
    rows, (source,) = follow([{fold_deg(world_deg - yaw): 1} for yaw in yaws_deg], FRONT, yaws_deg)
    assert rows[0].mirror_deg is not None
    assert rows[-1].mirror_deg is None
    assert arc_deg(world_deg - turn_deg, rows[-1].azimuth_deg) < 1
    assert (
        arc_deg(world_deg, np.array([rows[-1].world_azimuth_deg, source.world_azimuth_deg])).max()
        < 1
    )


@pytest.mark.parametrize("turn_deg_s", [-20, -6, 10, 15])
@pytest.mark.parametrize("walk_per_turn", [-1, 1.5, 2, 3])
def test_a_walker_in_front_is_never_put_behind(turn_deg_s, walk_per_turn):
    times_s = HOP_S * np.arange(60)
    path_deg = (walk_per_turn - 1) * turn_deg_s * (times_s - times_s.mean())
    heard_deg = path_deg + np.random.default_rng(0).normal(0, 1.5, len(times_s))
    rows, _ = follow([{each: 1} for each in heard_deg], FRONT, turn_deg_s * times_s)
    assert all(abs(row.azimuth_deg) <= 90 for row in rows)


@pytest.mark.parametrize("start_deg", [-20, 160])
def test_a_head_that_scans_finds_a_walkers_side(start_deg):
    times_s = HOP_S * np.arange(100)
    yaws_deg = 25 * np.sin(2 * times_s)
    path_deg = start_deg + 8 * times_s - yaws_deg
    rows, _ = follow([{fold_deg(each): 1} for each in path_deg], FRONT, yaws_deg)
    assert rows[-1].mirror_deg is None
    assert arc_deg(path_deg[-1], rows[-1].azimuth_deg) < 1


def test_a_slow_steady_turn_settles_a_talker_in_front():
    yaws_deg = 10 * HOP_S * np.arange(80)
    rows, _ = follow([{25 - yaw: 1} for yaw in yaws_deg], FRONT, yaws_deg)
    assert (rows[-1].mirror_deg, rows[-1].world_azimuth_deg) == (None, pytest.approx(25))


def test_a_noisy_sensor_on_a_still_head_settles_nothing():
    rng = np.random.default_rng(0)
    rows, _ = follow([{each: 1} for each in rng.normal(30, 2, 4000)], FRONT, rng.normal(0, 1, 4000))
    assert all(row.mirror_deg is not None for row in rows)


def test_a_walk_across_the_axis_through_the_ears_unsettles_the_side():
    yaws_deg = np.interp(np.arange(120), [4, 12], [0, 30])
    path_deg = np.interp(np.arange(120), [60, 120], [90, 160]) - yaws_deg
    rows, _ = follow([{fold_deg(azimuth_deg): 1} for azimuth_deg in path_deg], FRONT, yaws_deg)
    assert rows[50].mirror_deg is None
    assert rows[-1].mirror_deg == pytest.approx(path_deg[-1])


def test_following_a_walker_with_the_head_settles_nothing():
    rows, _ = follow([{0: 1}] * 30, FRONT, 2.0 * np.arange(30))
    assert all(row.mirror_deg is not None for row in rows)


@pytest.mark.parametrize(
    "settings", [{"sources": 0}, {"min_confidence": 1.5}, {"memory_s": np.nan}, {"jump_deg": 0}]
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(EarpointError):
        follow([{}], **settings)


def test_doubt_about_front_and_back_gives_both_twins_on_a_full_circle():
    rows, _ = follow([{20: 0.4, 160: 0.55}, {20: 0.01, 160: 0.95}, {20: 0.95, 160: 0.95}], CIRCLE)
    assert rows[0][1:5] == pytest.approx((1, 20, 160, 0.95))
    assert rows[1][1:5] == pytest.approx((1, 160, None, 0.95))
    assert sorted(round(row.azimuth_deg) for row in rows[2:]) == [20, 160]


def test_a_source_is_known_by_its_seat_though_its_last_answers_strayed():
    strays = [{azimuth_deg: 1} for azimuth_deg in (28, 36, 44)]
    rows, _ = follow([{20: 1}] * 30 + strays + [{}] * 30 + [{18: 1}])
    assert numbers(rows)[-1] == 1


def test_a_louder_source_outranks_a_faint_one_that_lasts_a_hundred_times_as_long():
    frames = [{-40: 1, 50: 1}] * 20 + [{-40: 1}] * 1980
    levels_db = np.tile(np.where(FRONT.azimuths_deg > 0, -25.0, -45.0), (len(frames), 1))
    _, sources = follow(frames, measures={"level_db": levels_db})
    assert [(s.azimuth_deg, s.level_db) for s in sources] == [
        pytest.approx((50, -25)),
        pytest.approx((-40, -45)),
    ]


def test_of_two_equally_loud_sources_the_longer_is_stronger():
    _, sources = follow([{-40: 1}] * 10 + [{50: 1}] * 20)
    assert [source.source for source in sources] == [2, 1]


@pytest.mark.parametrize(
    ("grid", "path_deg", "span_deg"),
    [(FRONT, (70, -70), (-70, 70)), (CIRCLE, (130, 230), (130, -130))],
)
def test_a_source_that_moved_shows_its_span_and_is_not_sure_of_one_place(grid, path_deg, span_deg):
    _, (source,) = follow([{each: 1} for each in np.linspace(*path_deg, 100)], grid)
    assert (source.span_from_deg, source.span_to_deg) == pytest.approx(span_deg, abs=6)
    assert source.confidence < 0.35


def test_jitter_a_slip_behind_and_a_turn_of_the_head_are_no_move():
    jitter = [{30 + each: 1} for each in np.random.default_rng(0).normal(0, 3, 60)]
    yaws_deg = np.linspace(0, 60, 60)
    for _, (source,) in (
        follow(jitter),
        follow(([{30: 1}] * 10 + [{150: 1}] * 10) * 2, CIRCLE),
        follow([{30 - yaw_deg: 1} for yaw_deg in yaws_deg], yaws_deg=yaws_deg),
    ):
        assert (source.span_from_deg, source.span_to_deg) == (None, None)


def test_a_likely_side_is_not_yet_a_side_unless_it_is_forced():
    frames = [{20: 0.1, 160: 0.88}] * 3
    assert [(s.azimuth_deg, s.mirror_deg) for s in follow(frames, CIRCLE)[1]] == [(20, 160)]
    forced = follow(frames, CIRCLE, min_confidence=0)[1]
    assert [(s.azimuth_deg, s.mirror_deg) for s in forced] == [(160, None)]


def test_one_sure_moment_among_doubtful_ones_gives_the_summary_no_side():
    doubtful, sure = {20: 0.5, 160: 0.45}, {160: 0.97}
    (source,) = follow([doubtful] * 10 + [sure] + [doubtful] * 3, CIRCLE)[1]
    assert (source.azimuth_deg, source.mirror_deg) == pytest.approx((20, 160))
    (source,) = follow([doubtful] * 3 + [sure] * 10, CIRCLE)[1]
    assert (source.azimuth_deg, source.mirror_deg) == (pytest.approx(160), None)


@pytest.mark.parametrize("spread_deg", [4, 8])
def test_the_margin_holds_nine_tenths_of_a_posterior(spread_deg):
    fine = Grid(np.arange(-90.0, 91), mirrored=True)
    bell = np.exp(-0.5 * ((fine.azimuths_deg - 10) / spread_deg) ** 2)
    frame = dict(zip(fine.azimuths_deg, bell / bell.sum(), strict=True))
    (row,), (source,) = follow([frame], fine, min_confidence=0)
    assert row.margin_deg == pytest.approx(1.645 * spread_deg, abs=1)
    assert source.margin_deg == pytest.approx(row.margin_deg)


def test_a_sound_that_stays_vague_is_reported_with_its_margin():
    thresholds = Thresholds(THRESHOLDS.start, THRESHOLDS.keep, vague={"heard": 0.9})
    frames = [{20 + 20 * (n % 2): 0.2} for n in range(10)]
    everywhere = np.ones((len(frames), len(FRONT.azimuths_deg)))
    measures = {"heard": everywhere, "margin_deg": 50 * everywhere}
    rows, (source,) = follow(frames, thresholds=thresholds, measures=measures)
    assert numbers(rows) == [None] * 4 + [1] * 6
    assert (source.confidence, source.margin_deg) == pytest.approx((0.2, 50))
    assert not follow(frames, thresholds=thresholds, measures={"heard": everywhere / 2})[1]


@pytest.mark.parametrize(("mass", "options"), [(0.95, {}), (0.3, {"min_confidence": 0})])
def test_an_answer_that_was_taken_back_is_not_the_summary_however_loud(mass, options):
    thresholds = Thresholds(THRESHOLDS.start, THRESHOLDS.keep, shortest_s=0.3)
    levels_db = np.array([-10] * 3 + [-40] * 3)[:, None] + 0 * FRONT.azimuths_deg
    frames, measures = [{-40: mass}] * 3 + [{60: mass}] * 3, {"level_db": levels_db}
    _, sources = follow(frames, thresholds=thresholds, measures=measures, **options)
    assert [source.azimuth_deg for source in sources] == pytest.approx([60])


def test_a_method_may_state_its_own_confidence_which_a_forced_side_then_lowers():
    measures = {"confidence": np.full((1, len(CIRCLE.azimuths_deg)), 0.9)}
    (doubtful,), _ = follow([{30: 0.6, 150: 0.3}], CIRCLE, measures=measures)
    (forced,), _ = follow([{30: 0.6, 150: 0.3}], CIRCLE, measures=measures, min_confidence=0)
    assert (doubtful.mirror_deg, doubtful.confidence) == pytest.approx((150, 0.9))
    assert (forced.mirror_deg, forced.confidence) == (None, pytest.approx(0.6))


def guess(frames, prominence=0.5, **options):
    """`frames` holds an {azimuth_deg: salience} for each frame. No source is ever sure."""
    salience = np.array([[each.get(deg, 0.0) for deg in FRONT.azimuths_deg] for each in frames])
    measures = {"salience": salience, "prominence": 0 * salience + np.c_[prominence]}
    thresholds = Thresholds(start={"mass": 0.8}, keep={"mass": 0.45}, guess_log_odds=0)
    frames = [{30: 0.5}] * len(frames)
    return follow(frames, FRONT, None, thresholds, measures, min_confidence=0, **options)[1][0]


@pytest.mark.parametrize("offset_deg", [0, 40])
def test_a_guess_is_as_good_as_its_share_among_its_rivals(offset_deg):
    source = guess([{30: 3, -20: 1}] * 20, offset_deg=offset_deg)
    assert (source.azimuth_deg, source.confidence) == pytest.approx((30 + offset_deg, 0.75))


def test_a_guess_is_judged_where_something_stood_out_and_not_by_the_first_moments():
    rivalled, alone = [{30: 1, -20: 0.99}], [{30: 1}]
    assert guess(rivalled * 5 + alone * 3).confidence > 0.99
    assert guess(rivalled * 90 + alone * 10, [1e-3] * 90 + [0.9] * 10).confidence > 0.99
