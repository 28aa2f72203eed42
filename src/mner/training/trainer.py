"""What training a reader and training a grounder add to the transformers Trainer."""

import logging
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from peft.helpers import disable_input_dtype_casting
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import Trainer, TrainingArguments

logger = logging.getLogger(__name__)


def precision_of(args: TrainingArguments) -> torch.dtype | None:
    return torch.bfloat16 if args.bf16 else torch.float16 if args.fp16 else None


def curves_of(history: list[dict[str, Any]]) -> dict[str, list[list[float]]]:
    titles = {"loss": "training loss", "eval_f1": "dev F1", "eval_accuracy": "dev accuracy"}
    curves = {title: [[log["step"], log[key]] for log in history if key in log] for key, title in titles.items()}
    return {title: points for title, points in curves.items() if points}


@contextmanager
def frozen_layers_in_bfloat16(model: nn.Module) -> Iterator[None]:
    """Autocast would cast a frozen weight anew at every step. The float32 weights are put back afterwards."""
    layers = [layer for layer in model.modules() if isinstance(layer, nn.Linear) and not layer.weight.requires_grad]
    kept = [layer.weight.data.cpu() for layer in layers]
    for layer in layers:
        layer.weight.data = layer.weight.data.bfloat16()
    try:
        with disable_input_dtype_casting(model):  # to the adapter's float32, which autocast undoes at once
            yield
    finally:
        for layer, weight in zip(layers, kept, strict=True):
            layer.weight.data = weight.to(layer.weight.device)


class BaseTrainer(Trainer):
    """Two learning rates, a stop on NaN, and evaluation by the code that serves predictions."""

    PRETRAINED_PART: str
    control: Any

    def __init__(self, *args: Any, head_learning_rate: float | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.head_learning_rate = self.args.learning_rate if head_learning_rate is None else head_learning_rate
        self.model_accepts_loss_kwargs = False

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weight in (model or self.model).named_parameters():
            if weight.requires_grad:
                rate = self.args.learning_rate if self.PRETRAINED_PART in name.split(".") else self.head_learning_rate
                decay = self.args.weight_decay if weight.ndim > 1 and not name.endswith("bias") else 0.0
                groups.setdefault((rate, decay), []).append(weight)
        optimizer, options = self.get_optimizer_cls_and_kwargs(self.args)
        listed = [{"params": weights, "lr": rate, "weight_decay": decay} for (rate, decay), weights in groups.items()]
        self.optimizer = optimizer(listed, **options)
        return self.optimizer

    def training_step(self, *args: Any, **kwargs: Any) -> Tensor:
        # The fused attention kernel's backward pass is several times slower than plain products in bf16 on a CPU.
        with sdpa_kernel(SDPBackend.MATH) if self.args.bf16 and self.args.device.type == "cpu" else nullcontext():
            loss = super().training_step(*args, **kwargs)
        if not torch.isfinite(loss):
            raise FloatingPointError(
                f"the loss became {loss.item()} at step {self.state.global_step + 1}; "
                "lower learning_rate and head_learning_rate, or use bf16 in place of fp16"
            )
        return loss

    def shard_of_this_process(self, items: list[Any]) -> list[Any]:
        return items[self.args.process_index :: self.args.world_size]

    def dev_metrics(self, model: Any) -> dict[str, float]:
        """Runs in every process, and must return the same in each."""
        raise NotImplementedError

    def _score(self) -> dict[str, float]:
        with torch.no_grad(), self.accelerator.autocast():
            return self.dev_metrics(self.accelerator.unwrap_model(self.model).eval())

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        metrics = {f"eval_{name}": value for name, value in self._score().items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def frozen_layers_sped_up(self) -> AbstractContextManager[None]:
        has_adapter = self.args.bf16 and hasattr(self.model, "peft_config")
        return frozen_layers_in_bfloat16(self.model) if has_adapter else nullcontext()

    def _train_to_best(self) -> dict[str, Any]:
        with self.frozen_layers_sped_up():
            seconds = self.train(resume_from_checkpoint=self.args.resume_from_checkpoint).metrics["train_runtime"]
        step = self.state.best_global_step if self.args.load_best_model_at_end else self.state.global_step
        logged = [entry for entry in self.state.log_history if entry["step"] == step]
        best = (
            next((entry for entry in logged if any(key.startswith("eval_") for key in entry)), None) or self.evaluate()
        )
        dev = {key.removeprefix("eval_"): value for key, value in best.items() if key.startswith("eval_")}
        return {"dev": dev, "best_step": step or self.state.global_step, "train_seconds": round(seconds)}

    def _train_against_start(self, metric: str) -> dict[str, Any]:
        start, model = self._score(), self.accelerator.unwrap_model(self.model)
        changing = [*(pair for pair in model.named_parameters() if pair[1].requires_grad), *model.named_buffers()]
        kept = {name: tensor.detach().to("cpu", copy=True) for name, tensor in changing}
        result = self._train_to_best() | {"start_dev": start}
        if start[metric] <= result["dev"][metric]:
            return result
        logger.warning(
            f"Training took the dev {metric} from {start[metric]:.2f} to {result['dev'][metric]:.2f} at best, "
            "so the starting weights are saved"
        )
        model.load_state_dict(kept, strict=False)
        return result | {"dev": dict(start), "trained_dev": result["dev"], "best_step": 0}

    def fit(self, beat_start_in: str | None = None) -> dict[str, Any]:
        """Trains, leaves the best weights in the model, and returns the record of the run with their dev metrics.

        Given a metric's name, the starting weights are scored too, and win if they are better in it.
        """
        started = time.process_time()
        return (self._train_against_start(beat_start_in) if beat_start_in else self._train_to_best()) | {
            "seed": self.args.seed,
            "steps": self.state.global_step,
            "epochs": round(self.state.epoch or 0, 2),
            "world_size": self.args.world_size,
            "train_cpu_seconds": round(time.process_time() - started),
            "curves": curves_of(self.state.log_history),
        }
