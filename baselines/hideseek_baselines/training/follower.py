"""A process of a run other than its leader. `distributed.process_group` runs this module."""

import sys

from .distributed import Group, local_follower
from .training_error import TrainingError
from .worker import Worker


def follow(group: Group) -> None:
    """Makes the calls that the leader makes of its worker, until the leader sends None."""
    worker = Worker(group)
    while (call := group.broadcast()) is not None:
        method, arguments = call
        getattr(worker, method)(*arguments)


if __name__ == "__main__":
    try:
        with local_follower(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])) as own_group:
            follow(own_group)
    except TrainingError:  # The leader says what happened, if it is still there.
        sys.exit(0)
