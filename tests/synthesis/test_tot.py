import asyncio
from pathlib import Path

import pytest

from checker import check, select
from checker.puzzle import format_numbers
from checker.reading.spelling import normalise
from checker.steps.step import read_steps
from synthesis.tot.assisted import assisted
from synthesis.tot.search import Search
from tests.commands import game24, read_lines, run, running
from tests.tiny import INSTRUCT


def tot(url, *options):
    return "game24", "tot", "--base-url", url, "--puzzles", "validation", "--out", "out", *options


def test_a_sweep_shares_its_replies(teacher):
    output = run(*tot(teacher.url, "--breadth", "1,3,5", "--limit", 4))
    for breadth in (1, 3, 5):
        assert f"tot_bfs_b{breadth}: 4 of 4 by the top path, 4 by any kept path" in output
    row = read_lines("out/tot_bfs_b3.jsonl")[0]
    assert sum(node["kept"] for node in row["tree"]) == 3
    assert row["nodes"] > len(row["tree"])
    assert len(teacher.answered) == len(set(teacher.answered))
    assert "New in this run: 0 calls" in run(*tot(teacher.url, "--limit", 4))


def test_the_top_path_and_any_path_are_counted_apart(teacher):
    play, answers = teacher.reply, []

    def reply(prompt):
        """Its first answer is wrong, and it likes that one best."""
        if "Does the answer" in prompt:
            return "sure" if "1 + 1 + 1 + 1" in prompt else "impossible"
        if "Steps:" in prompt and not answers:
            answers.append("Answer: 1 + 1 + 1 + 1 = 24")
            return answers[0]
        return play(prompt)

    teacher.reply = reply
    assert "0 of 1 by the top path, 1 by any" in game24(*tot(teacher.url, "--limit", 1)[1:])


def test_other_puzzles_add_to_the_log(teacher):
    for puzzles in ("1-2", "2-3"):
        game24(*tot(teacher.url, "--breadth", 1, "--puzzles", puzzles)[1:])
    assert [row["puzzle"] for row in read_lines("out/tot_bfs_b1.jsonl")] == select("1-3")


@pytest.mark.parametrize("strategy", ["--strategy=bfs", "--strategy=dfs", "--assisted"])
def test_countdown_puzzles_of_any_size(teacher, strategy):
    Path("mine.txt").write_text("\n".join(["3 7 -> 21", *(select(f"cd{n}")[0] for n in (3, 4, 5))]))
    command = tot(teacher.url, strategy, "--breadth", 2, "--puzzles", "mine.txt")
    assert "4 of 4 by the top path" in game24(*command[1:])


@pytest.mark.parametrize("name", ["onestep", "tot"])
@pytest.mark.parametrize("puzzles", [(), ("--puzzles", "cd5-train:5")])
def test_countdown_traces(teacher, name, puzzles):
    options = ("--teacher", name, "--base-url", teacher.url, "--limit", 5, "--keep", "sound")
    output = game24("synthesize", "--game", "countdown", *options, *puzzles, "--out", "data")
    assert "Kept 5 of 5" in output
    assert all(" -> " in row["prompt"].splitlines()[-1] for row in read_lines("data/train.jsonl"))


@pytest.mark.parametrize(
    ("option", "method"), [("--strategy=dfs", "tot_dfs_b5"), ("--assisted", "tot_assisted_b5")]
)
def test_other_strategies(teacher, option, method):
    assert f"{method}: 4 of 4" in run(*tot(teacher.url, option, "--limit", 4))
    assert all(check(r["puzzle"], r["response"]).solved for r in read_lines(f"out/{method}.jsonl"))


def test_trees_become_traces_with_their_dead_ends(teacher):
    play = teacher.reply
    teacher.reply = lambda prompt: "likely" if "one word" in prompt else play(prompt)
    options = ("--base-url", teacher.url, "--breadth", 7, "--puzzles", "1-10", "--out", "data")
    assert "Kept 10 of 10" in run("game24", "synthesize", "--teacher", "tot", *options)
    assert any("Backtrack" in row["completion"] for row in read_lines("data/train.jsonl"))


def state_after(path):
    steps = read_steps(normalise(path.strip().rpartition("\n")[2]))
    return steps and steps[0].left and format_numbers(n.text for n in sorted(steps[0].left))


class Replay:
    """A recorded search, as proposer and evaluator. What it never saw gets nothing."""

    def __init__(self, record, asked):
        self.asked, self.lines, self.values = asked, {}, {}
        for level in record["levels"]:
            for path, value in zip(level["candidates"], level["values"], strict=True):
                parent, _, line = path.strip().rpartition("\n")
                self.lines.setdefault(parent, []).append(line)
                key = state_after(path) or check(record["puzzle"], line).answer
                self.values[key] = max(value, self.values.get(key, 0))

    async def propose(self, node):
        self.asked.append(("propose", node.text if node.at_target else node.state))
        exact = self.lines.get(node.text)
        alike = (lines for path, lines in self.lines.items() if state_after(path) == node.state)
        return "\n".join(exact or next(alike, []))

    answer = propose

    async def value(self, node):
        self.asked.append(("value", node.state or node.line))
        return self.values.get(node.state or check(node.puzzle, node.line).answer, 0)


def replay(shared, strategy):
    """How many are solved by the top path and by any, and the calls: a run asks each once."""
    top, any_kept, asked = 0, 0, []
    for record in read_lines(shared / "recorded/gpt-4_tot_b5_trees.jsonl"):
        model = Replay(record, asked)
        finalists = asyncio.run(strategy(Search(record["puzzle"], model, model, breadth=5)))
        solved = [check(record["puzzle"], node.text).solved for node in finalists]
        top, any_kept = top + solved[0], any_kept + any(solved)
    return top, any_kept, len(set(asked))


def test_replaying_gpt_4s_trees(shared):
    top, any_kept, calls = replay(shared, Search.breadth_first)
    solved, _, assisted_calls = replay(shared, assisted)
    print(f"plain: {top}, {any_kept}, {calls} calls; assisted: {solved}, {assisted_calls} calls")
    assert (top, any_kept) == (62, 69)
    assert solved >= 74
    assert assisted_calls <= calls / 4


def test_both_teachers_run_on_a_real_server(real_server):
    small = ("--model", INSTRUCT, "--max-tokens", 30, "--allow-cut-offs", "--limit", 1)
    output = run(*tot(real_server, *small, "--breadth", 1, "--value-samples", 2))
    assert "of 1 by the top path" in output
    assert "cost unknown" in output
    options = ("--base-url", real_server, "--samples", 2, "--out", "data")
    with running("game24", "synthesize", "--teacher", "onestep", *small, *options) as process:
        # So small a model all but never earns a trace.
        assert "no trace is fit" in process.communicate()[1] or process.returncode == 0
    rows = read_lines("data/responses.jsonl")
    assert len(rows) == 2
    assert all(row["response"] and row["usage"]["completion_tokens"] for row in rows)
    assert Path("out/replies.journal").stat().st_size
