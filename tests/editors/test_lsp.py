"""`tilec lsp`, as a process that is spoken to as an editor would."""

import json
import re
import subprocess

import pytest


class Editor:
    def __init__(self, program, folder):
        self.folder = folder
        self.texts = {}
        self.published = {}
        self.sent = 0
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen([program, "lsp", "--stdio"], **pipes)
        self.capabilities = self.ask("initialize", {"capabilities": {}})["result"]["capabilities"]

    def send_bytes(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def tell(self, method, params=None, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        self.send_bytes(json.dumps(message).encode())

    def ask(self, method, params=None):
        """Gives the reply, and notes the diagnostics that come before it."""
        self.sent += 1
        self.tell(method, params, id=self.sent)
        while True:
            length = int(self.process.stdout.readline().removeprefix(b"Content-Length: "))
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(length))
            if message.get("id") == self.sent:
                return message
            self.published[message["params"]["uri"]] = message["params"]["diagnostics"]

    def uri(self, name):
        return (self.folder / name).as_uri()

    def type(self, name, text):
        document = {"uri": self.uri(name), "version": self.sent}
        if name in self.texts:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.tell("textDocument/didChange", change)
        else:
            document |= {"languageId": "tile", "text": text}
            self.tell("textDocument/didOpen", {"textDocument": document})
        self.texts[name] = text

    def close(self, name):
        self.tell("textDocument/didClose", {"textDocument": {"uri": self.uri(name)}})
        del self.texts[name]

    def diagnostics(self, name):
        assert self.ask("unknown/method")["error"]["code"] == -32601
        return self.published[self.uri(name)]

    def at(self, name, marked):
        """The position of the `|` in a piece of the document."""
        text = self.texts[name]
        lines = re.split(
            "\r\n|\r|\n", text[: text.index(marked.replace("|", "")) + marked.index("|")]
        )
        return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}

    def query(self, method, name, marked):
        where = {"textDocument": {"uri": self.uri(name)}, "position": self.at(name, marked)}
        return self.ask(f"textDocument/{method}", where)["result"]

    def hover(self, name, marked):
        result = self.query("hover", name, marked)
        return result and result["contents"]["value"].splitlines()[1:-1]

    def definition(self, name, marked):
        result = self.query("definition", name, marked)
        return result and (result["uri"], result["range"]["start"])


@pytest.fixture
def editor(prefix, tmp_path):
    folder = tmp_path / "with space é"
    folder.mkdir()
    editor = Editor(prefix / "bin/tilec", folder)
    yield editor
    editor.process.kill()
    editor.process.communicate()


MATMUL = """\
const BK = 64
fn relu(t) { return maximum(t, 0) }
kernel matmul(a: T[M, K], b: T[K, N], out c: T[M, N])
  where T in (f16, bf16)
  tune BM in (128, 64)
  grid m in tiles(M, BM), n in tiles(N, 256)
{
  var acc = zeros(f32, [BM, 256])
  for k in tiles(K, BK) { acc = mma(a[m, k], b[k, n], acc) }
  let top = relu(max(acc, axis=1))
  let acc = relu(acc) - top[:, new]
  c[m, n] = T(acc)
}
"""


def test_the_exit_status_says_whether_the_editor_left_in_order(editor, prefix):
    assert editor.capabilities["hoverProvider"]
    assert editor.capabilities["definitionProvider"]
    assert editor.ask("shutdown")["result"] is None
    editor.tell("exit")
    assert editor.process.wait(60) == 0
    assert subprocess.run([prefix / "bin/tilec", "lsp"], input=b"", timeout=60).returncode == 1


def test_diagnostics_follow_the_typing(editor):
    editor.type("a.tile", MATMUL.replace("T(acc)", "T(acx)"))
    [error] = editor.diagnostics("a.tile")
    assert (error["severity"], error["message"]) == (1, "unknown name 'acx'; did you mean 'acc'?")
    start, end = editor.at("a.tile", "|acx"), editor.at("a.tile", "acx|")
    assert error["range"] == {"start": start, "end": end}

    editor.type("a.tile", MATMUL)
    assert editor.diagnostics("a.tile") == []
    editor.type("a.tile", MATMUL.replace("T(acc)", "T(acc)\nif BM == 64 { nothing() }"))
    assert [each["severity"] for each in editor.diagnostics("a.tile")] == [2]
    editor.close("a.tile")
    assert editor.diagnostics("a.tile") == []


def test_every_stage_of_typing_a_kernel_gets_an_answer(editor):
    for length in range(MATMUL.index("kernel") + 1, len(MATMUL) - 1):
        editor.type("a.tile", MATMUL[:length])
        assert editor.diagnostics("a.tile")
        assert editor.hover("a.tile", "const |BK") == ["const BK = 64"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_columns_are_in_utf16(editor, line_end):
    editor.type("a.tile", f'# é{line_end}kernel k(n: i32) {{{line_end}print("é😀", n, qqq) }}')
    [error] = editor.diagnostics("a.tile")
    assert error["range"]["start"] == {"line": 2, "character": 16}
    assert editor.hover("a.tile", " |n, ") == ["n: i32"]


def test_hover_gives_types_and_shapes(editor):
    editor.type("a.tile", MATMUL)
    tuned = "f32[BM, 256]  # f32[128, 256] in the default tuning"
    expected = {
        "var |acc": [f"acc: {tuned}"],
        "T(acc|)": [f"acc: {tuned}"],
        "matmul(|a:": ["a: tensor T[M, K]"],
        "|b[k, n]": ["b: tensor T[K, N]", "b[...]: T[64, 256]"],
        "for |k": ["k: span[64]"],
        "= |mma": ["fn mma(a, b, acc?, fast?)", f"mma(...): {tuned}"],
        "= |relu(acc)": ["fn relu(t)", f"relu(...): {tuned}"],
        "(acc) |- top": [f"result: {tuned}"],
        "maximum(|t": ["t: f32[BM]  # f32[128] in the default tuning", f"t: {tuned}"],
        "a: |T[": ["T: type T (f16 or bf16)"],
        "  |var": None,
    }
    assert {marked: editor.hover("a.tile", marked) for marked in expected} == expected


def test_a_syntax_error_elsewhere_spoils_neither_hover_nor_definition(editor):
    editor.type("a.tile", MATMUL.replace("  let top", "  let = \n  let top"))
    assert len(editor.diagnostics("a.tile")) == 1
    assert editor.hover("a.tile", "- |top")[0].startswith("top: f32[BM]")
    assert editor.definition("a.tile", "- |top")[1] == editor.at("a.tile", "let |top")


def test_hover_survives_more_errors_than_are_reported(editor):
    text = 'import "softmax.tile"\nkernel k(n: i32) { unknown(n) }\n'
    editor.type("a.tile", text + "fn (\n" * 30)
    assert len(editor.diagnostics("a.tile")) == 20
    assert editor.hover("a.tile", "k(|n:") == ["n: i32"]


def test_definitions_in_one_file(editor):
    editor.type("a.tile", MATMUL)
    for use, declared in {
        "T(|acc)": "let |acc",
        "relu(|acc)": "var |acc",
        "a[m, |k]": "for |k",
        "a[|m, k]": "grid |m",
        "[|BM, 256]": "tune |BM",
        "tiles(|K,": "T[M, |K]",
        "|c[m, n]": "out |c",
        "K, |BK)": "const |BK",
        "= |relu(acc)": "fn |relu",
        "maximum(|t": "relu(|t)",
    }.items():
        expected = (editor.uri("a.tile"), editor.at("a.tile", declared))
        assert editor.definition("a.tile", use) == expected, use
    assert editor.definition("a.tile", "= |mma") is None


def test_definitions_across_imports(editor, prefix):
    (editor.folder / "lib").mkdir()
    (editor.folder / "lib/outer.tile").write_text('import "inner.tile"\nimport "../a.tile"')
    (editor.folder / "lib/inner.tile").write_text("\n  fn deep() {}")
    text = 'import "lib/outer.tile"\nimport "softmax.tile"\n'
    editor.type("a.tile", text + "host h(x: f32[R, N], out y: f32[R, N]) { deep(); softmax(x, y) }")
    assert editor.diagnostics("a.tile") == []
    inner = (editor.uri("lib/inner.tile"), {"line": 1, "character": 5})
    assert editor.definition("a.tile", "|deep") == inner
    assert editor.definition("a.tile", "lib/|outer")[0] == editor.uri("lib/outer.tile")
    installed = (prefix / "share/tilec/kernels/softmax.tile").resolve()
    assert editor.definition("a.tile", "|softmax(x")[0] == installed.as_uri()


def test_unsaved_text_of_an_import_counts(editor):
    (editor.folder / "lib.tile").write_text("fn f(t) { return t }")
    editor.type("a.tile", 'import "lib.tile"\nkernel k() { let a = f(iota(4)) }')
    assert editor.diagnostics("a.tile") == []

    editor.type("lib.tile", "fn f(t) { return t + iota(5) }")
    [error] = editor.diagnostics("a.tile")
    assert "[4] and [5]" in error["message"]
    assert error["range"]["start"] == editor.at("a.tile", "|f(iota")
    cause = error["relatedInformation"][0]["location"]
    assert cause["uri"] == editor.uri("lib.tile")
    assert cause["range"]["start"] == editor.at("lib.tile", "|+")

    editor.type("lib.tile", "fn f(t) {")
    assert editor.diagnostics("a.tile")[0]["range"]["start"] == editor.at("a.tile", '|"lib')
    editor.close("lib.tile")
    assert editor.diagnostics("a.tile") == []


def test_missing_files_are_reported(editor):
    text = 'import "."\nextern fn f(x: f32) -> f32 from "no.cu"\nkernel k() { let a = f(1) }'
    editor.type("a.tile", text)
    messages = [each["message"] for each in editor.diagnostics("a.tile")]
    assert messages == ["cannot find '.'", "cannot find 'no.cu'"]
    assert editor.hover("a.tile", "let |a") == ["a: f32"]


def test_bad_messages_do_not_end_the_session(editor):
    editor.type("a.tile", MATMUL)
    editor.send_bytes(b"{not json")
    editor.tell("textDocument/didOpen", {"textDocument": 1})
    assert editor.ask("textDocument/hover", {})["error"]["code"] == -32602
    for name, line in [("a.tile", -5), ("a.tile", 2**31 - 1), ("a.tile", 99), ("closed.tile", 0)]:
        position = {"line": line, "character": 0}
        where = {"textDocument": {"uri": editor.uri(name)}, "position": position}
        assert editor.ask("textDocument/hover", where)["result"] is None
    assert editor.hover("a.tile", "for |k") == ["k: span[64]"]
