import pytest

from forensics.replay.hosts import is_loopback


@pytest.mark.parametrize(
    "address", ["localhost", "App.LocalHost", "::1", "[::1]:80", "127.0.0.2:9/a", "http://me:pw@localhost/a@b.example"]
)
def test_this_machine(address):
    assert is_loopback(address)


@pytest.mark.parametrize(
    "address", ["", "localhost.example", "localhost@a.example", "a.example/b.localhost", "https://a.example?.localhost"]
)
def test_another_machine(address):
    assert not is_loopback(address)
