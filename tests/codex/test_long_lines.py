import base64
import hashlib
import json
import random

import pytest

from parsers.codex import lines
from parsers.codex.long_lines import LONG_LINE_BYTES
from tests.codex.reading import exposure, gaps, outcomes, read_bytes, texts
from tests.rollouts import Rollout

DATA = base64.b64encode(random.Random(0).randbytes(LONG_LINE_BYTES * 4)).decode()
URL = f"data:image/png;base64,{DATA}"


def with_message(*parts):
    message = {"type": "message", "role": "user", "content": list(parts)}
    return Rollout().shell("ls").record("response_item", message).shell("rm a").text().encode()


def said(text):
    return {"type": "input_text", "text": text}


def image(url=URL):
    return {"type": "input_image", "image_url": url}


@pytest.mark.parametrize("hashed_aside_from", [0, 1 << 40])
@pytest.mark.parametrize("url", [URL, "data:image/png;base64,", URL + '"'], ids=["long", "empty", "escape"])
def test_text_beside_images_is_read_and_the_whole_file_is_hashed(tmp_path, monkeypatch, hashed_aside_from, url):
    monkeypatch.setattr(lines, "_HASHED_ASIDE_FROM", hashed_aside_from)
    data = with_message(said("before"), image(), said("between"), image(url), said("after"))
    history = read_bytes(tmp_path, data)
    assert texts(history, "prompt") == ["before", "between", "after"]
    assert outcomes(history) == [("ls", "succeeded"), ("rm a", "succeeded")]
    assert gaps(history) == []
    assert history.sources[0].sha256 == hashlib.sha256(data).hexdigest()


def test_text_that_only_quotes_an_image_is_kept_whole(tmp_path):
    text = json.dumps(image(f"{URL} needle {DATA}"))
    assert texts(read_bytes(tmp_path, with_message(said(text))), "prompt") == [text]


def test_a_tear_within_an_image_loses_nothing_else(tmp_path):
    data = with_message(said("needle"), image())
    tear = data.index(DATA[-100:].encode())
    history = read_bytes(tmp_path, data[:tear] + data[data.index(b"\n", tear) + 1 :])
    assert outcomes(history) == [("ls", "succeeded"), ("rm a", "succeeded")]
    assert exposure(history, "needle") == "sent"
    assert "damaged" in dict(gaps(history))


def test_zero_bytes_within_an_image_are_reported(tmp_path):
    data = with_message(image()).replace(DATA[1000:1100].encode(), bytes(100))
    assert len(gaps(read_bytes(tmp_path, data))) == 1
