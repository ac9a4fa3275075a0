import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.hub import COMMIT, hub_with
from worldmaps.checkpoints.hub import Address, fetch
from worldmaps.errors import WorldMapsError

FILES = {
    "config.json": b"{}",
    "model.safetensors": b"safe",
    "pytorch_model.bin": b"old",
    "modeling.py": b"code",
    "vocab.json": b"[]",
    "others/one.pth": b"1",
    "others/two.pth": bytes(2**20),
}


@pytest.fixture
def requests_seen(monkeypatch, tmp_path):
    with hub_with(FILES, monkeypatch, tmp_path / "cache") as seen:
        yield seen


@pytest.mark.parametrize(
    ("address", "names"),
    [
        ("hf:some/model", ["model.safetensors", "config.json", "vocab.json"]),
        ("hf:some/model/others/one.pth", ["others/one.pth"]),
        ("https://huggingface.co/some/model/blob/main/others/one.pth?x=1", ["others/one.pth"]),
    ],
)
def test_only_what_is_needed_is_fetched(requests_seen, address, names):
    paths, commit = fetch(Address.parse(address))
    assert ([path.read_bytes() for path in paths], commit) == ([FILES[n] for n in names], COMMIT)
    assert sum(method == "GET" and "resolve" in path for method, path, _ in requests_seen) == len(
        names
    )


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("some/other", "no such public model"),
        ("some/model/three.pth", "no file called three.pth. It has config.json"),
        ("some/model/others", "2 models: one.pth, two.pth"),
        ("some/model/others/two.pth", "1 MB: more than the 0.5 MB"),
        ("model", "not a hub id"),
        ("some/../model", "not a hub id"),
    ],
)
def test_a_refusal_names_its_cause_and_fetches_nothing(requests_seen, monkeypatch, address, cause):
    monkeypatch.setenv("WORLDMAPS_MAX_UPLOAD_MB", "0.5")
    with pytest.raises(WorldMapsError, match=cause):
        fetch(Address.parse(address))
    assert not any(method == "GET" and "resolve" in path for method, path, _ in requests_seen)


def test_the_machines_token_is_used_only_for_its_own_requests(requests_seen, tmp_path):
    fetch(Address("some/model"), tmp_path / "theirs")
    assert {token for *_, token in requests_seen} == {None}
    fetch(Address("some/model"))
    assert requests_seen[-1][2] == "Bearer hf_operator"


NAME = st.from_regex(r"[a-zA-Z0-9][a-z0-9_-]{0,5}(\.[a-z]{1,3})?", fullmatch=True)


@given(parts=st.lists(NAME, min_size=2, max_size=4), revision=st.none() | NAME)
def test_an_address_comes_back_from_its_text(parts, revision):
    address = Address("/".join(parts[:2]), "/".join(parts[2:]) or None, revision)
    assert Address.parse(str(address)) == address


@pytest.mark.hub
def test_the_real_hub_gives_a_file_and_a_size(monkeypatch, tmp_path):
    monkeypatch.setenv("WORLDMAPS_OFFLINE", "0")
    paths, _ = fetch(Address("distilbert/distilgpt2", "generation_config.json"), tmp_path)
    assert "eos_token_id" in paths[0].read_text()
    monkeypatch.setenv("WORLDMAPS_MAX_UPLOAD_MB", "100")
    with pytest.raises(WorldMapsError, match=r"takes 33\d MB: more than the 100 MB"):
        fetch(Address("distilbert/distilgpt2"), tmp_path)
