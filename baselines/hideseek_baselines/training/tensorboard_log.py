"""Writes a run's scalars for TensorBoard."""

import io
import os
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from hideseek_env.output_files import os_errors_as_value_errors


class TensorBoardLog:
    """Torch's `SummaryWriter` writes in a thread, which dies with a traceback on a full disk."""

    def __init__(self, folder: Path, first_step: int) -> None:
        """TensorBoard drops what earlier logs in the folder hold from `first_step` on."""
        self._file = folder / f"events.out.tfevents.{int(time.time())}.{time.time_ns()}.{os.getpid()}"
        self._append(step=first_step, file_version="brain.Event:2")
        self._append(step=first_step, session_log={"status": "START"})

    def add_scalar(self, tag: str, value: float, step: int) -> None:
        self._append(step=step, summary={"value": [{"tag": tag, "simple_value": value}]})

    def _append(self, **fields: Any) -> None:
        record = io.BytesIO()
        RecordWriter(record).write(Event(wall_time=time.time(), **fields).SerializeToString())
        with os_errors_as_value_errors(self._file):
            self._file.parent.mkdir(exist_ok=True)
            with self._file.open("ab") as stream:
                stream.write(record.getvalue())
