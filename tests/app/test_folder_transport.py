from concurrent.futures import ThreadPoolExecutor
from queue import Empty

from kombu import Connection

from shapegram.app.folder_transport import Transport

MESSAGES = 200


def test_racing_readers_get_each_message_whole_and_once(tmp_path):
    def channel():
        return Connection("localhost", transport=Transport, transport_options={"folder": tmp_path}).channel()

    def write():
        writer = channel()
        for number in range(MESSAGES):
            writer._put("short", {"number": number, "padding": "x" * 50_000})

    def read():
        reader, numbers = channel(), []
        while not writing.done() or reader._size("short"):
            try:
                numbers.append(reader._get("short")["number"])
            except Empty:
                continue
        return numbers

    with ThreadPoolExecutor(4) as pool:
        writing = pool.submit(write)
        readers = [pool.submit(read) for _ in range(3)]
        assert sorted(number for reader in readers for number in reader.result()) == list(range(MESSAGES))
