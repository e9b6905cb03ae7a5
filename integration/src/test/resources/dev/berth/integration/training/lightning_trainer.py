"""A Lightning trainer with a CPU device for each GPU, and the callback that the manual shows."""
import os
import signal
import sys
import time
from pathlib import Path

import lightning
import torch

checkpoint = Path(os.environ["BERTH_CHECKPOINT_DIR"]) / "last.ckpt"
resumed = checkpoint.exists()


class SaveOnWarning(lightning.Callback):
    warned = False

    def setup(self, trainer, module, stage):
        signal.signal(signal.SIGUSR2, lambda *_: setattr(self, "warned", True))

    def on_train_batch_end(self, trainer, *_):
        if trainer.strategy.reduce_boolean_decision(self.warned, all=False):
            trainer.save_checkpoint(checkpoint)
            print(f"rank {trainer.global_rank} saved step {trainer.global_step}")
            sys.exit(1)


class Line(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.line = torch.nn.Linear(1, 1)

    def on_train_start(self):
        if resumed:
            print(f"rank {self.global_rank} resumed step {self.global_step}")

    def training_step(self, batch, _):
        if self.global_step == 3:
            print(f"rank {self.global_rank} trains\n", end="")
        time.sleep(1 if "--slow" in sys.argv and not resumed else 0)
        return (self.line(batch[0]) - 3 * batch[0]).square().mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.05)


trainer = lightning.Trainer(
    accelerator="cpu",
    devices=int(os.environ["BERTH_GPUS"]),
    num_nodes=int(os.environ["BERTH_NODES"]),
    strategy="ddp",
    max_steps=120,
    callbacks=[SaveOnWarning()],
    logger=False,
    enable_checkpointing=False,
    enable_progress_bar=False,
    enable_model_summary=False,
)
model = Line()
data = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.randn(4000, 1)), num_workers=1)
trainer.fit(model, data, ckpt_path=checkpoint if resumed else None)
world = int(trainer.strategy.reduce(torch.tensor(1.0), reduce_op="sum"))
print(f"rank {trainer.global_rank} of {world} finished step {trainer.global_step} with slope {model.line.weight.item():.1f}\n", end="")
