"""Each parser's check, with the inputs that it starts from."""

from tests.fuzz import evidence, languages, mutation, replaying, seeds


class Target:
    def __init__(self, check, texts, words, records=False):
        """With `records`, most mutants of JSON lines stay valid JSON."""
        self.check, self.records = check, records
        self.seeds = [text.encode() for text in texts]
        self.words = [b" ", b"\n", b"\t", b"a", *words.encode().split()]
        self.words += [b" %s " % word for word in self.words if word.isalpha()]

    def mutant(self, data, chance):
        structured = self.records and data.startswith(b'{"') and chance.random() < 0.8
        return (mutation.spoil_records if structured else mutation.spoil)(data, chance, self.words, self.seeds)


TARGETS = {
    "shell": Target(languages.check_shell, seeds.SHELL, seeds.SHELL_WORDS),
    "powershell": Target(languages.check_powershell, seeds.POWERSHELL, seeds.POWERSHELL_WORDS),
    "cmd": Target(languages.check_cmd, seeds.CMD, seeds.CMD_WORDS),
    "patch": Target(languages.check_patch, seeds.PATCH, seeds.PATCH_WORDS),
    "diff": Target(languages.check_diff, seeds.DIFF, seeds.DIFF_WORDS),
    "reflog": Target(evidence.check_reflog, seeds.REFLOG, seeds.REFLOG_WORDS),
    "listing": Target(evidence.check_listing, seeds.LISTING, seeds.LISTING_WORDS, records=True),
    "rollout": Target(evidence.check_rollout, seeds.ROLLOUT, seeds.ROLLOUT_WORDS, records=True),
    "git-files": Target(evidence.check_git_files, seeds.GIT_FILES, seeds.GIT_WORDS),
    "analysis": Target(replaying.check_analysis, seeds.ROLLOUT, seeds.ROLLOUT_WORDS, records=True),
    "replay-shell": Target(replaying.replay_of("bash", "zsh"), seeds.SHELL, seeds.SHELL_WORDS),
    "replay-powershell": Target(replaying.replay_of("powershell", "pwsh"), seeds.POWERSHELL, seeds.POWERSHELL_WORDS),
    "replay-cmd": Target(replaying.replay_of("cmd"), seeds.CMD, seeds.CMD_WORDS),
    "sed": Target(replaying.script_of("sed -f script docs/a.md; sed -Ef script a.txt"), seeds.SED, seeds.SED_WORDS),
    "awk": Target(replaying.script_of("awk -f script docs/a.md"), seeds.AWK, seeds.AWK_WORDS),
    "make": Target(replaying.script_of("make -f script"), seeds.MAKE, seeds.MAKE_WORDS),
    "just": Target(replaying.script_of("mv script justfile; just"), seeds.JUST, seeds.JUST_WORDS),
    "javascript": Target(replaying.script_of("node script"), seeds.JAVASCRIPT, seeds.JAVASCRIPT_WORDS),
}
