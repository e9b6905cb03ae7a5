"""Adds up the ranks' numbers with torch.distributed, from its variables alone."""
import torch
import torch.distributed as dist

dist.init_process_group("gloo")
total = torch.tensor(dist.get_rank())
dist.all_reduce(total)
print(f"rank {dist.get_rank()} sum {total.item()} threads {torch.get_num_threads()}\n", end="")
dist.destroy_process_group()
