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
        if method == "update":
            worker.update(*arguments)
            continue
        try:
            getattr(worker, method)(*arguments)
        except ValueError as error:
            group.agree(str(error))
        else:
            group.agree()


if __name__ == "__main__":
    try:
        with local_follower(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])) as own_group:
            follow(own_group)
    except TrainingError:  # The leader says what happened, if it is still there.
        sys.exit(0)
    except ValueError as error:
        sys.exit(f"hideseek: in worker process {sys.argv[2]}: {error}")
