from pathlib import Path

import pytest

from evenhand.api import places
from evenhand.errors import InputError


def test_a_failed_export_keeps_its_cause_and_leaves_no_draft(store, tmp_path, monkeypatch):
    def as_on_windows(path, missing_ok=False, unlink=Path.unlink):
        if not file.closed:
            raise PermissionError(13, "The file is being used by another process")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    target = tmp_path / "exports" / "out.csv"
    target.parent.mkdir()
    target.write_text("earlier")
    with pytest.raises(InputError, match="No space left"), places.whole_file(target, store) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in target.parent.iterdir()] == ["earlier"]
