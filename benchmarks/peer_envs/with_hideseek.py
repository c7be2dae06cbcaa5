"""`BatchEnv(copy=False)` on `rooms`, as in the speed table. The arguments are the envs and the threads."""

import sys
import time

from timing import serve

import hideseek_env as hs
from hideseek_env.throughput import Batch

batch = Batch(hs.load_scenario("rooms"), int(sys.argv[1]), int(sys.argv[2]))
batch.start(0)
agent_steps = batch.play(count=True)  # Caught hiders do not count.


def play() -> tuple[float, float]:
    batch.start(0)
    began = time.perf_counter()
    batch.play(count=False)
    return agent_steps, time.perf_counter() - began


serve(play, batch.envs, len(batch.env.agents), batch.env.layout.high.nbytes)
