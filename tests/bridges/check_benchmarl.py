"""Learning through BenchMARL: `make benchmarl`."""

import math

import pytest
import torch
from benchmarl import algorithms
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.experiment.callback import Callback
from benchmarl.models import CnnConfig, GruConfig, MlpConfig
from bridge_support import CHASE, OPPONENTS, reference_env
from check_torchrl import assert_equal

from api_support import GAMES, both_roles
from doc_samples import run_samples
from hideseek_env.api.benchmarl import HideSeekTask

torch.set_num_threads(1)
ENVS, FRAMES = 32, 512
DISCRETE = ["Mappo", "Ippo", "Qmix", "Vdn", "Iql", "Masac", "Isac"]


class Recorder(Callback):
    def __init__(self):
        super().__init__()
        self.batches, self.losses = [], []

    def on_batch_collected(self, batch):
        self.batches.append(batch.clone())

    def on_train_end(self, training_td, group):
        self.losses += [value.mean().item() for key, value in training_td.items() if key.startswith("loss")]


def small_mlp():
    return MlpConfig(num_cells=[32], layer_class=torch.nn.Linear, activation_class=torch.nn.Tanh)


def train(task, algorithm, folder, iterations, model=None):
    config, recorder = ExperimentConfig.get_from_yaml(), Recorder()
    config.loggers, config.save_folder = ["csv"], str(folder)
    config.max_n_iters, config.max_n_frames, config.lr, config.gamma = iterations, None, 5e-3, 0.95
    config.on_policy_collected_frames_per_batch = config.off_policy_collected_frames_per_batch = FRAMES
    config.on_policy_n_envs_per_worker = config.off_policy_n_envs_per_worker = ENVS
    config.on_policy_minibatch_size, config.on_policy_n_minibatch_iters = FRAMES // 2, 4
    config.off_policy_n_optimizer_steps, config.off_policy_memory_size = 8, 8 * FRAMES
    config.evaluation_interval, config.exploration_anneal_frames = iterations * FRAMES, iterations * FRAMES
    settings = getattr(algorithms, f"{algorithm}Config").get_from_yaml()
    Experiment(task, settings, model or small_mlp(), 0, config, small_mlp(), [recorder]).run()
    assert recorder.losses and all(map(math.isfinite, recorder.losses))
    return recorder.batches


@pytest.mark.parametrize("algorithm", ["Mappo", "Ippo"])
def test_it_learns(algorithm, tmp_path):
    batches = train(HideSeekTask(**CHASE, opponent="still"), algorithm, tmp_path, 12)
    first, last = (HideSeekTask.log_info(batches[i])["collection/outcome/score"] for i in (0, -1))
    print(f"BenchMARL's {algorithm}: score {first:.1f} at first, {last:.1f} at last")
    assert first < 8 and last > 15
    assert list(tmp_path.rglob("collection_outcome_score.csv"))


@pytest.mark.parametrize("algorithm", DISCRETE)
def test_every_discrete_algorithm_trains_hiders_with_actions_of_several_parts(algorithm, tmp_path):
    task = HideSeekTask(**GAMES["alternating-parts"], role="hider", opponent=OPPONENTS, max_steps=8)
    batch = train(task, algorithm, tmp_path, 2)[-1]
    assert batch["hider", "action_mask"].gather(-1, batch["hider", "action"][..., None]).all()


@both_roles
def test_the_collected_batches_are_team_envs_step_for_step(role, tmp_path):
    game = GAMES["alternating-capped"]
    steps = torch.cat(train(HideSeekTask(**game, role=role, opponent=OPPONENTS), "Mappo", tmp_path, 2), dim=1)
    reference = reference_env(game, role, ENVS)
    obs, high = reference.reset(seed=0), reference.observation_space.high.astype("float32")
    for data in steps.unbind(1):
        assert_equal(data[role, "observation"], obs / high)
        obs, rewards, terminated, truncated = reference.step(data[role, "action"].numpy())
        assert_equal(data["next", role, "reward"], rewards)
        assert_equal(data["next", "terminated"], terminated)
        assert_equal(data["next", "truncated"], truncated)


def test_a_recurrent_model_trains(tmp_path):
    model = GruConfig.get_from_yaml()
    model.hidden_size = 16
    train(HideSeekTask(**GAMES["simultaneous"], role="hider", opponent="random"), "Mappo", tmp_path, 2, model)


def test_a_cnn_gets_the_planes_as_channels(tmp_path):
    model = CnnConfig.get_from_yaml()
    model.cnn_num_cells = [4]
    task = HideSeekTask(**GAMES["simultaneous"], opponent=OPPONENTS, observation="planes")
    batch = train(task, "Mappo", tmp_path, 1, model)[0]
    reference = reference_env(GAMES["simultaneous"] | {"observation": "planes"}, "seeker", ENVS)
    planes = reference.reset(seed=0) / reference.observation_space.high.astype("float32")
    assert torch.equal(batch["seeker", "observation"][:, 0], torch.tensor(planes).movedim(2, -1))


def test_options_that_benchmarl_sets_are_refused():
    with pytest.raises(ValueError, match="num_envs"):
        HideSeekTask(num_envs=8)


def test_the_pages_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_samples("trainers.md", "BenchMARL")["experiment"].total_frames == 6000
