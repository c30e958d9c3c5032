"""The `device` fixture: a test that takes it runs on every device that `--device` names."""

import pytest
from devices import NAMES, Unavailable, open_device


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        names = metafunc.config.getoption("--device").split(",")
        if unknown := set(names) - set(NAMES):
            raise pytest.UsageError(f"--device: {', '.join(unknown)} is none of {NAMES}")
        metafunc.parametrize("device", names, indirect=True)


@pytest.fixture
def device(request, prefix):
    try:
        device = open_device(request.param, prefix, request.config.getoption("--device"))
    except Unavailable as reason:
        pytest.skip(str(reason))
    with device.selected():
        yield device
