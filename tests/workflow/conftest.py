import pytest

from tests.workflow.studies import FINISHED, Project


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A tiny study after an unbroken run on two cores. Tests change only copies of it."""
    project = Project.create(tmp_path_factory.mktemp("finished"), FINISHED)
    project.run("--cores", "2", "--set-threads", "fit_pooled=2", "fit_subjects=2")
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")
