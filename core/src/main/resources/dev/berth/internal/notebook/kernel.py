"""Connects to a kernel's ZeroMQ sockets as one more client, to tell use.py whether it is busy.

Jupyter's own report is not enough: it sets a kernel to idle when any request ends, even while a
cell still runs. This tracks each request by its id.
"""
import datetime, hmac, json, socket, threading, uuid

# The requests that a person causes. Editors send the other kinds on their own, so those are not use.
DELIBERATE = {"execute_request", "comm_msg", "complete_request", "inspect_request"}
OUTPUT = {"stream", "display_data", "update_display_data"}
DELIMITER = b"<IDS|MSG>"


class Channel:
    """A ZeroMQ connection (ZMTP 3.0). It needs no pyzmq, which is missing if Jupyter is from pipx."""

    MORE, LONG, COMMAND = 1, 2, 4

    def __init__(self, address, port, kind):
        if address["transport"] == "ipc":
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect("%s-%d" % (address["ip"], address[port]))
        else:
            self.socket = socket.create_connection((address["ip"], address[port]))
        self.input = self.socket.makefile("rb")
        self.socket.sendall(b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(52, b"\0"))
        self.read(64)
        ready = b"\x05READY\x0bSocket-Type" + len(kind).to_bytes(4, "big") + kind
        self.write(self.COMMAND, ready)
        self.receive()

    def read(self, size):
        data = self.input.read(size)
        if len(data) < size:
            raise EOFError()
        return data

    def write(self, flags, frame):
        size = len(frame).to_bytes(1 if len(frame) < 256 else 8, "big")
        self.socket.sendall(bytes([flags if len(size) == 1 else flags | self.LONG]) + size + frame)

    def send(self, *frames):
        for frame in frames[:-1]:
            self.write(self.MORE, frame)
        self.write(0, frames[-1])

    def receive(self):
        frames, flags = [], self.MORE
        while flags & self.MORE:
            flags = self.read(1)[0]
            frames.append(self.read(int.from_bytes(self.read(8 if flags & self.LONG else 1), "big")))
        return frames


class Kernel:
    """One kernel process, followed until it ends or sends something that cannot be parsed."""

    def __init__(self, connection_file):
        self.is_connected = False
        self.has_ended = False
        self.has_worked = False
        self.requests = set()
        self.in_background(self.listen, connection_file)

    def in_background(self, step, argument):
        def run():
            try:
                step(argument)
            except Exception:
                self.has_ended = True

        threading.Thread(target=run, daemon=True).start()

    def is_followed(self):
        return self.is_connected and not self.has_ended

    def was_used(self):
        """Tells whether it is busy, or has been since the last call."""
        worked, self.has_worked = self.has_worked, False
        return self.is_followed() and (worked or bool(self.requests))

    def listen(self, connection_file):
        address = json.loads(connection_file)
        events = Channel(address, "iopub_port", b"SUB")
        events.send(b"\x01")
        self.requests.add("earlier")
        self.in_background(self.await_earlier_cells, address)
        self.is_connected = True
        while not self.has_ended:
            frames = events.receive()
            start = frames.index(DELIMITER) + 2
            header, parent, _, content = frames[start : start + 4]
            self.note(json.loads(header)["msg_type"], json.loads(parent) or {}, content)

    def note(self, kind, request, content):
        deliberate = request.get("msg_type") in DELIBERATE
        if deliberate or kind in OUTPUT:
            self.has_worked = True
        if deliberate and kind == "status":
            busy = json.loads(content)["execution_state"] == "busy"
            (self.requests.add if busy else self.requests.discard)(request["msg_id"])

    def await_earlier_cells(self, address):
        """A cell may have started before we connected. The kernel answers a request only after it."""
        header = dict(msg_type="kernel_info_request", version="5.3", username="berth")
        header.update(msg_id=uuid.uuid4().hex, session=uuid.uuid4().hex)
        header.update(date=datetime.datetime.now(datetime.timezone.utc).isoformat())
        parts = [json.dumps(header).encode(), b"{}", b"{}", b"{}"]
        key, digest = address["key"].encode(), address["signature_scheme"].partition("-")[2]
        signature = hmac.new(key, b"".join(parts), digest).hexdigest() if key else ""
        shell = Channel(address, "shell_port", b"DEALER")
        shell.send(DELIMITER, signature.encode(), *parts)
        shell.receive()
        self.requests.discard("earlier")
