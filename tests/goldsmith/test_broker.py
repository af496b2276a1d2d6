from concurrent.futures import ThreadPoolExecutor

from kombu import Connection

from goldsmith.broker import Transport


def test_racing_workers_get_each_message_once_and_in_order(tmp_path):
    def connect():
        return Connection(f"sqlite:///{tmp_path / 'broker.sqlite3'}", transport=Transport)

    def drain(_):
        with connect() as connection:
            channel = connection.channel()
            messages = iter(lambda: channel.basic_get("jobs", no_ack=True), None)
            return [message.payload for message in messages]

    with connect() as connection, connection.SimpleQueue("jobs") as queue:
        for number in range(40):
            queue.put(number)
    with ThreadPoolExecutor(3) as workers:
        shares = list(workers.map(drain, range(3)))

    assert sorted(number for share in shares for number in share) == list(range(40))
    assert all(share == sorted(share) for share in shares)


def test_a_message_that_was_not_acknowledged_comes_again(tmp_path):
    address = f"sqlite:///{tmp_path / 'broker.sqlite3'}"
    with Connection(address, transport=Transport) as connection:
        queue = connection.SimpleQueue("jobs")
        queue.put("é")
        assert (queue.get_nowait().payload, queue.qsize()) == ("é", 0)
    with Connection(address, transport=Transport) as connection:
        queue = connection.SimpleQueue("jobs")
        assert (queue.qsize(), queue.clear(), queue.qsize()) == (1, 1, 0)
