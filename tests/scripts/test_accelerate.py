import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from mner.scripts import train
from support.processes import python
from support.servers import free_port


@pytest.mark.slow
def test_launch_trains_evaluates_and_resumes(quick, tmp_path):
    processes = 2
    settings = quick | {"fusion": True, "use_cpu": True, "per_device_train_batch_size": 2}
    settings |= {"max_steps": 4, "eval_strategy": "steps", "eval_steps": 2, "load_best_model_at_end": False}
    flags = [f"--{name}={value}" for name, value in settings.items()]

    def launch(*more):
        several = ["--multi_gpu", "--main_process_ip", "127.0.0.1", "--main_process_port", free_port()]
        launcher = ["-m", "accelerate.commands.launch", "--num_processes", processes, *several]
        script = [Path(train.__file__), "twitter2017", "--output_dir", tmp_path, *flags, *more]
        done = python(*launcher, *script, GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS=1)
        record = json.loads((tmp_path / "config.json").read_text())["provenance"]
        assert (record["world_size"], record["steps"]) == (processes, 4) and "eval_f1" in done.stdout
        return {name: weight.clone() for name, weight in load_file(tmp_path / "model.safetensors").items()}

    whole = launch()
    shutil.rmtree(tmp_path / "checkpoint-4")
    (tmp_path / "model.safetensors").unlink()
    torch.testing.assert_close(launch("--resume_from_checkpoint"), whole)
