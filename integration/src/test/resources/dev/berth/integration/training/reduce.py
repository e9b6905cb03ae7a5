"""Adds up the ranks' numbers at rank 0's address, and prints what each rank was given."""
import os
import socket
import time

rank, world = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
if rank == 0:
    with socket.create_server(("", address[1])) as server:
        peers = [server.accept()[0] for _ in range(world - 1)]
    total = sum(peer.recv(1)[0] for peer in peers)
    for peer in peers:
        peer.send(bytes([total]))
else:
    for _ in range(600):
        try:
            peer = socket.create_connection(address)
            break
        except ConnectionRefusedError:
            time.sleep(0.1)
    peer.send(bytes([rank]))
    total = peer.recv(1)[0]
gpus = len(os.environ["CUDA_VISIBLE_DEVICES"].split(","))
print(f"rank {rank} local {os.environ['LOCAL_RANK']} sum {total} gpus {gpus} threads {os.environ['OMP_NUM_THREADS']}")
