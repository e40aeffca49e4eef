"""What needs no server. The rest is in test/clients, for all three clients at once."""

import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

import grpc

import stowage


class CredentialsTest(unittest.TestCase):
    def test_token_does_not_leave_the_machine_in_plain_text_unless_allowed(self) -> None:
        with self.assertRaisesRegex(ValueError, "plain text"):
            stowage.Client(["localhost:1", "stowage.test:1"], token="secret")
        stowage.Client("stowage.test:1", token="secret", allow_plaintext_token=True).close()

    def test_malformed_token_is_refused_without_being_quoted(self) -> None:
        client = stowage.Client("127.0.0.1:1", token=lambda: "secret\nsecond")
        with client, self.assertRaises(ValueError) as raised:
            client.solve(stowage.request())
        self.assertNotIn("secret", str(raised.exception))

    def test_key_stays_out_of_logs(self) -> None:
        self.assertNotIn("secret", repr(stowage.TLS(cert=b"public", key=b"secret")))


class DeadlineTest(unittest.TestCase):
    def test_stream_that_is_reset_at_the_deadline_is_a_deadline(self) -> None:
        def reset(*_: object) -> None:
            time.sleep(0.02)
            failure = grpc.RpcError()
            failure.code = lambda: grpc.StatusCode.CANCELLED
            raise failure

        client = stowage.Client("127.0.0.1:1")
        with client, mock.patch.object(client, "_send", reset), self.assertRaises(stowage.Error) as raised:
            client.solve(stowage.request(), timeout=0.01)
        self.assertEqual(raised.exception.code, grpc.StatusCode.DEADLINE_EXCEEDED)


class ManifestsTest(unittest.TestCase):
    def test_folder_without_manifests_is_refused(self) -> None:
        with tempfile.TemporaryDirectory() as folder, self.assertRaisesRegex(FileNotFoundError, "holds no .yaml"):
            stowage.request(Path(folder))

    def test_other_values_are_refused(self) -> None:
        with self.assertRaisesRegex(TypeError, "a set is no part of a manifest"):
            stowage.request({"kind": "Pod", "spec": {1}})
