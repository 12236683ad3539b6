from tests.spikes.conftest import design, recording  # noqa: F401
