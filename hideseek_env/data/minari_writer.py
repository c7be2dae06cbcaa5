"""Writes episodes to Minari's HDF5 file in batches, each into space that is reserved first.

HDF5 crashes the process when a write fails. So the file is first lengthened with zeros, which raises a plain
`OSError` on a full disk. HDF5 then writes over the zeros, and cuts off the rest when it closes the file.
"""

import os
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

_BATCH_BYTES = 4 << 20
_INDEX_BYTES = 64 << 10  # More than HDF5's own records of an episode, or of a file, take.


class EpisodeWriter:
    def __init__(self, storage: "MinariStorage") -> None:
        self._storage, self._file = storage, storage.data_path / "main_data.hdf5"
        self._batch: list[EpisodeBuffer] = []
        self._batch_bytes = 0
        self._reserve(0)
        os.truncate(self._file, 0)  # HDF5 writes its header only into an empty file.
        storage.update_episodes([])

    def add(self, episode: "EpisodeBuffer") -> None:
        first_step = episode.observations[0], episode.actions[0], episode.infos["action_mask"][0], np.zeros(2)
        data_bytes = len(episode.observations) * sum(np.asarray(part).nbytes for part in first_step)
        # HDF5 pads an array to whole chunks.
        self._batch_bytes += _INDEX_BYTES + 2 * (data_bytes + len(str(episode.options)))
        self._batch.append(episode)
        if self._batch_bytes >= _BATCH_BYTES:
            self._write_batch()

    def finish(self, metadata: list[dict[str, Any]]) -> None:
        """Writes the last episodes, and then the metadata of all."""
        self._write_batch()
        self._reserve(sum(2048 + 2 * len(str(entry).encode()) for entry in metadata))
        self._storage.update_episode_metadata(metadata)

    def _write_batch(self) -> None:
        # The file's index of episodes doubles in size now and then.
        self._reserve(self._batch_bytes + 64 * self._storage.total_episodes)
        self._storage.update_episodes(self._batch)
        self._batch, self._batch_bytes = [], 0

    def _reserve(self, size: int) -> None:
        with self._file.open("ab") as stream:
            stream.writelines([bytes(_INDEX_BYTES)] * (size // _INDEX_BYTES + 2))
