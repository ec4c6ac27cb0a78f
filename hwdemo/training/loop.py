"""The training loop. A run that is killed resumes from its last saved step."""

import math
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from peft import LoraConfig, inject_adapter_in_model
from peft.helpers import disable_input_dtype_casting
from torch import Tensor
from tqdm.auto import tqdm
from transformers import get_linear_schedule_with_warmup

from hwdemo.core import MAX_TOKENS
from hwdemo.data.splits import Split
from hwdemo.models import MODELS, Card, checkpoint
from hwdemo.models.bert import Bert
from hwdemo.models.fast.machine import Precision, best_device, choose_precision, has_bfloat16, limit_threads
from hwdemo.models.fast.precision import freeze_in_int8
from hwdemo.training.guessed_synonyms import guess_synonyms
from hwdemo.training.objectives import AdversarialObjective, Objective
from hwdemo.training.progress import read_progress, require_room, resumable, write_progress

SAVE_EVERY_SECONDS = 60
MIN_STEPS = 100  # by default; one epoch of a small file teaches nothing
ADAPTED_LAYERS = ["qkv", "merge", "expand", "contract", "pooler", "transform"]


@dataclass(frozen=True)
class Recipe:
    name: str
    rank: int | None  # of the LoRA adapters; None trains every weight
    learning_rate: float
    epochs: int
    batch_size: int = 32
    dropout: float = 0.1
    warmup: float = 0.06
    seed: int = 0
    max_steps: int | None = None
    min_steps: int = MIN_STEPS

    def for_rows(self, rows: int) -> "Recipe":
        """A copy with enough epochs to reach `min_steps` on this many rows."""
        return replace(self, epochs=max(self.epochs, math.ceil(self.min_steps / math.ceil(rows / self.batch_size))))

    def describe(self) -> dict[str, Any]:
        """The recipe's fields for a model card. A limit on the steps is included only if there is one."""
        fields = {name: value for name, value in asdict(self).items() if name not in ("min_steps", "max_steps")}
        return fields | ({"most_steps": self.max_steps} if self.max_steps else {})


RECIPES = {
    "adapter": Recipe("adapter", rank=12, learning_rate=5e-4, epochs=1),
    "paper": Recipe("paper", rank=None, learning_rate=5e-5, epochs=3),
}


def training_precision(recipe: Recipe, device: torch.device) -> Precision:
    """The precision of the large matmuls during training. Only frozen weights can be int8."""
    if has_bfloat16(device):
        return "bfloat16"
    return "int8" if recipe.rank and choose_precision() == "int8" else "float32"


def add_adapters(bert: Bert, rank: int, bfloat16: bool) -> None:
    config = LoraConfig(r=rank, lora_alpha=rank * checkpoint.ADAPTER_SCALE, target_modules=ADAPTED_LAYERS)
    inject_adapter_in_model(config, bert)
    bert.classifier.requires_grad_(True)
    if bfloat16:  # autocast would convert the frozen weights again at every step
        for name, module in bert.named_modules():
            if name.endswith("base_layer"):
                module.bfloat16()


def trainable(bert: Bert) -> dict[str, Tensor]:
    """The parameters that training changes, under their names in a checkpoint."""
    return {name.replace(".default", ""): p for name, p in bert.named_parameters() if p.requires_grad}


def plan_batches(lengths: list[int], recipe: Recipe) -> list[np.ndarray]:
    """Every step's rows: batches of similar length, in a new order each epoch."""
    rng = np.random.default_rng(recipe.seed)
    plan = []
    for _ in range(recipe.epochs):
        rows = np.lexsort((rng.random(len(lengths)), np.array(lengths)))
        batches = np.array_split(rows, math.ceil(len(rows) / recipe.batch_size))
        plan += [batches[i] for i in rng.permutation(len(batches))]
    return plan[: recipe.max_steps]


def fit(
    card: Card, recipe: Recipe, rows: Split, weights: dict[str, Tensor], progress: Path
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Run the remaining steps, starting from `weights`. Returns the trained weights and statistics of the run."""
    unused = DistributedDataParallelKwargs(find_unused_parameters=True)  # without REG, the MLM head is unused
    # The loop picks its own precision. A user's config could ask for fp16, whose loss scaling it does not undo.
    accelerator = Accelerator(cpu=best_device().type == "cpu", mixed_precision="no", kwargs_handlers=[unused])
    process, processes = accelerator.process_index, accelerator.num_processes
    limit_threads()
    device = accelerator.device
    precision = training_precision(recipe, device)
    bfloat16 = precision == "bfloat16"
    torch.manual_seed(recipe.seed)
    model = checkpoint.build(card, recipe.dropout)
    whole = {name: tensor for name, tensor in weights.items() if ".lora_" not in name}  # such as a supplied head
    checkpoint.apply_weights(model.bert, whole)
    if recipe.rank:
        add_adapters(model.bert, recipe.rank, bfloat16)
    if precision == "int8":
        freeze_in_int8(model.bert, model.tokenizer)
    trained = trainable(model.to(device).bert)
    require_room(progress, sum(tensor.nbytes for tensor in trained.values()))

    texts = [model.tokenizer.truncate(text) for text in rows.texts]
    cut = sum(text != whole for text, whole in zip(texts, rows.texts, strict=True))
    if cut:
        accelerator.print(f"{cut:,} training rows are longer than {MAX_TOKENS} word pieces and were cut.")
    labels = np.array(rows.labels)
    plan = plan_batches([len(model.tokenizer.encode(text)) for text in texts], recipe)
    optimizer = torch.optim.Adam(trained.values(), lr=recipe.learning_rate)
    schedule = get_linear_schedule_with_warmup(optimizer, int(recipe.warmup * len(plan)), len(plan))

    done, seconds = 0, 0.0
    if progress.exists():
        state = read_progress(progress)
        done, seconds, weights = state["steps"], state["seconds"], state["weights"]
        optimizer.load_state_dict(state["optimizer"])
        schedule.load_state_dict(state["schedule"])
        accelerator.print(f"Resuming after step {done:,} of {len(plan):,}")
    for name in weights.keys() & trained.keys():
        trained[name].data.copy_(weights[name])
    adversarial = MODELS[card.model].adversarial
    objective = AdversarialObjective(model, guess_synonyms(texts)) if adversarial else Objective(model)
    objective = accelerator.prepare(objective).train()

    saved_at = time.monotonic()
    bar = tqdm(range(done, len(plan)), initial=done, total=len(plan), unit="step", desc=card.model, disable=process > 0)
    for step in bar:
        # Each step has its own seed, so a resumed run repeats an unbroken one.
        rng = np.random.default_rng([recipe.seed, step, process])
        torch.manual_seed(int(rng.integers(2**63)))  # for dropout
        share = plan[step][process::processes]
        own = share if len(share) else plan[step][:1]  # a process with no row still runs, with its loss scaled to 0
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16), disable_input_dtype_casting(model):
            loss = objective([texts[row] for row in own], labels[own], rng)
        (loss * (len(share) * processes / len(plan[step]))).backward()
        accelerator.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        bar.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if time.monotonic() - saved_at >= SAVE_EVERY_SECONDS or step + 1 == len(plan):
            seconds += time.monotonic() - saved_at
            saved_at = time.monotonic()
            state = {"card": resumable(card), "steps": step + 1, "seconds": seconds, "weights": trained}
            if accelerator.is_main_process:
                write_progress(
                    progress, state | {"optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}
                )

    dtype = torch.float16 if recipe.rank else torch.float32
    effort = {
        "steps": len(plan),
        "rows_cut": cut,
        "minutes": round(seconds / 60, 1),
        "device": device.type,
        "processes": processes,
        "precision": precision,
    }
    return whole | {name: p.detach().to("cpu", dtype) for name, p in trained.items()}, effort
