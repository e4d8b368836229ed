"""`earpoint.locate_many` on real executors."""

import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from multiprocessing import get_context

import pytest
from support.scenes import scene, sphere_head, write_sound

import earpoint
from earpoint import EarpointError, EarpointWarning

AZIMUTHS_DEG = (-60, 45, 0, -15, 70)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The first file is the longest, so it ends last; the second is bad and the third cut short."""
    folder = tmp_path_factory.mktemp("batch")
    for number, azimuth_deg in enumerate(AZIMUTHS_DEG):
        write_sound(folder / f"{number}.wav", scene(azimuth_deg, 1.0 if number else 8.0))
    (folder / "1.wav").write_text("not audio")
    os.truncate(folder / "2.wav", 50_000)
    return folder


@contextmanager
def dask_cluster():
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client.get_executor()


EXECUTORS = {
    "none": nullcontext,
    "threads": lambda: ThreadPoolExecutor(3),
    "processes": lambda: ProcessPoolExecutor(2, get_context("spawn")),
    "dask": dask_cluster,
}


@pytest.mark.parametrize("kind", EXECUTORS)
def test_results_errors_and_warnings_come_back_in_input_order(folder, kind):
    model = earpoint.calibrate(sphere_head())
    with EXECUTORS[kind]() as executor, pytest.warns(EarpointWarning) as caught:
        results = list(earpoint.locate_many(folder, executor=executor, model=model, offset_deg=5))

    error = results.pop(1)
    assert isinstance(error, EarpointError)
    assert "1.wav: is not audio" in str(error)
    assert [result.azimuth_deg for result in results] == pytest.approx([-55, 5, -10, 75], abs=3)
    (warn,) = (str(w.message) for w in caught if w.category is EarpointWarning)
    assert "2.wav: is cut short" in warn


def test_a_fault_that_all_inputs_share_is_raised_at_once(folder):
    with pytest.raises(EarpointError, match="no such file"):
        earpoint.locate_many([folder], model=folder / "absent.earpoint")


def test_dask_does_not_answer_for_a_file_that_has_changed(tmp_path):
    paths = [write_sound(tmp_path / "talk.wav", scene(40)), tmp_path / "absent.wav"]
    with dask_cluster() as executor:
        earlier = earpoint.locate_many(paths, executor=executor)  # Its tasks live while it does.
        assert next(earlier).azimuth_deg == pytest.approx(40, abs=4)
        write_sound(paths[0], scene(-40))
        later = earpoint.locate_many(paths, executor=executor)
        assert next(later).azimuth_deg == pytest.approx(-40, abs=4)
        assert len([*earlier, *later]) == 2
