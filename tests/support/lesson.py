"""Does what each step of the lesson asks, without a screen. The benchmark gives it whole runs."""

from engine.base.progress import silent
from engine.decoding.settings import Sampler
from engine.library.history import Rewinding
from engine.playground import findings
from engine.playground.game.dealer import Dealer
from engine.playground.gradient_study import GradientStudy
from engine.playground.repetition import Repetition
from engine.playground.session import Session
from engine.runs.presets import ADD_ONE, OVERFIT, PRESETS

TEXTS = {
    "starter": None,
    "starter-zh": None,
    "novel": "books/pride_and_prejudice.txt",
    "poems": "zh/tang_poems.txt",
    "names": "names.txt",
}


class Walk:
    """Each method gives its step's finding."""

    def __init__(self, workspace, source):
        self.workspace, self.corpus = workspace, workspace.read(source)
        workspace.train(self.corpus, name="kn")
        self.session = Session(workspace)
        self.session.use("kn")
        self.session.go_to_example()

    def _trained(self, name, **options):
        self.workspace.train(self.corpus, name=name, threads=1 if name != "add-one" else None, **options)
        key = self.corpus.summary.split_fingerprint
        return findings.Models([each for each in self.workspace.models() if each.corpus_key == key])

    def _find(self, find, record):
        return str(find(self.session, record))

    def counting(self):
        return self._find(findings.counting, self.session.smoothed().counts)

    def smoothing(self):
        return self._find(findings.smoothing, self.session.smoothed())

    def sampling(self):
        return self._find(findings.sampling, Sampler(temperature=1.5, top_p=0.9))

    def searching(self):
        return self._find(findings.searching, self.session.beam(4, silent))

    def guessing(self):
        """The user gives the first model's answers."""
        _mode, game = Dealer(self.session).deal(None, silent)
        for played in game.rounds:
            game = game.answered(played.guesses["kn"].word)
        return self._find(findings.guessing, game)

    def perplexity(self):
        models = self._trained("add-one", **PRESETS[ADD_ONE].options)
        return self._find(findings.training(findings.is_add_one, findings.is_other_ngram), models)

    def sparsity(self):
        [result] = self.workspace.lab("sparsity", "kn", samples=20)
        return self._find(findings.sparsity, result.conclusion)

    def network(self, **budget):
        models = self._trained("lstm", model="lstm", **budget)
        return self._find(findings.training(findings.is_recurrent_network, findings.is_other_ngram), models)

    def overfitting(self):
        self._trained("little", **PRESETS[OVERFIT].options)
        shown = Rewinding(self.workspace.listing("little"), self.workspace.history("little"))
        return self._find(findings.overfitting, shown)

    def forgetting(self):
        [result] = self.workspace.lab("memory", "kn", "lstm")
        return self._find(findings.forgetting, result.conclusion)

    def vanishing(self):
        self.session.use("lstm")
        study = GradientStudy(self.session)
        sentence = study.sentences[0]
        return self._find(
            findings.vanishing, study.measure(study.usual_networks, sentence, sentence.last_word)
        )

    def transformer(self, **budget):
        return self._find(findings.transformer, self._trained("transformer", model="transformer", **budget))

    def repeating(self):
        self.workspace.import_model("hf:distilbert/distilgpt2", "gpt2")
        repetition = Repetition(self.session)
        return self._find(findings.repeating, repetition.measure(repetition.sentences[0]))
