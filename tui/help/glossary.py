"""A plain line for each term that the screen uses, under the field's own name."""

from engine.base.messages import N_, Message, _
from engine.excerpts import Topic

TERMS = {
    # Text
    N_("corpus"): N_("The text that a model learns from."),
    N_("starter"): N_("The corpus that comes with nextword, and its first model."),
    N_("token"): N_("What a model predicts, one at a time: a word, a punctuation mark or a character."),
    N_("punctuation"): N_("Commas, full stops, quotes and the like. Each mark is a token, as a word is."),
    N_("subword token"): N_(
        "A frequent part of a word. A rare word is spelt with several, so none is unknown."
    ),
    N_("vocabulary"): N_("All the different tokens that a model knows. V is their number."),
    N_("sequence"): N_("A sentence, line, paragraph or record: what the corpus is cut into, by --unit."),
    N_("</s>"): N_("The end token. It closes each sequence, as <s> opens one."),
    N_("<unk>"): N_("Stands for any word that is not in the vocabulary. It is never generated."),
    N_("unknown"): N_("Out-of-vocabulary: a token that the training set lacks. It is read as <unk>."),
    N_("encoding"): N_("How a file stores its letters as bytes, such as UTF-8 or GBK."),
    N_("annotation"): N_("What was added to a text and is cut from it: times, verse numbers or tags."),
    N_("training set"): N_("The part of the corpus that a model counts or learns from."),
    N_("validation set"): N_("Text kept from training, to choose settings and the best checkpoint by."),
    N_("test set"): N_("Text kept from training and from all choices, to measure the finished model on."),
    N_("held-out"): N_("Kept from training: the validation set and the test set together."),
    # Prediction
    N_("probability"): N_("How likely the model finds a token, from 0 to 1. All the candidates' sum to 1."),
    N_("log-prob"): N_("Log-probability: 0 is certain, lower is less likely. A text's is its tokens' sum."),
    N_("distribution"): N_("The probabilities of all the candidates, taken together."),
    N_("context"): N_("The tokens so far, from which a model predicts the next one."),
    N_("prompt"): N_("The words that you give, for the model to continue."),
    N_("candidate"): N_("A token that could come next, listed with the model's probability for it."),
    N_("rank"): N_("A token's place among the candidates. 1 is the most probable."),
    # N-gram models
    N_("n-gram"): N_("A run of n tokens. An n-gram model predicts by counting them; n is its order."),
    N_("seen"): N_("The longest n-gram in the training set that ends in the candidate, and its count."),
    N_("sparsity"): N_("Most possible n-grams never occur in a corpus, and fewer still as n grows."),
    N_("mle"): N_("Maximum likelihood: counts with no smoothing, so whatever is new is impossible."),
    N_("smoothing"): N_("Setting some probability aside for n-grams that were never seen."),
    N_("add-one"): N_("Smoothing that adds 1, or alpha, to every count. The model add2 has order 2."),
    N_("back-off"): N_("Smoothing that uses a shorter context only for a token unseen after the longer."),
    N_("interpolation"): N_("Smoothing that always mixes in the probability from the shorter context."),
    N_("discount"): N_("What smoothing takes from each count, to give to the unseen n-grams."),
    N_("Witten-Bell"): N_("Smoothing that sets more aside where more different tokens have followed."),
    N_("Kneser-Ney"): N_("The best smoothing, kn: it favours tokens that follow many different contexts."),
    N_("mixture"): N_("A weighted average of several models. A cache in it favours recent tokens."),
    # Neural networks
    N_("network"): N_("A model that learns by adjusting many numbers, its weights, and not by counting."),
    N_("embedding"): N_("The vector that stands for a token in a network. Similar tokens lie close."),
    N_("logits"): N_("A network's score for each token, before the softmax."),
    N_("softmax"): N_("Turns logits into probabilities: exp of each, divided by the sum of those."),
    N_("neuron"): N_("One number of a layer's output, such as of a hidden state."),
    N_("width"): N_("How many neurons a network's layer has."),
    N_("context length"): N_("How many earlier tokens a network sees at once. --window sets it."),
    N_("RNN"): N_("A recurrent network: it reads a token at a time, and updates its hidden state."),
    N_("hidden state"): N_("The vector in which a recurrent network remembers what it has read."),
    N_("LSTM"): N_("A recurrent network whose gates control its memory. A GRU is a simpler one."),
    N_("gate"): N_("A number from 0 to 1 that says how much a neuron keeps, writes or shows."),
    N_("forget gate"): N_("How much of its cell state an LSTM keeps at each token. Near 1, little fades."),
    N_("cell state"): N_("An LSTM's long-term memory, which it keeps beside its hidden state."),
    N_("activation"): N_("A neuron's value at one token."),
    N_("heat map"): N_("A table whose numbers are shown as colours, or as shading."),
    N_("clamping"): N_("Fixing a neuron at one value, to see what it does to the generated text."),
    N_("Transformer"): N_("A network with no recurrence, which looks straight back at the earlier tokens."),
    N_("attention"): N_("How much a Transformer draws on each earlier token. Each head has its own."),
    N_("parallel"): N_("Worked out at the same time, on many cores. A GPU has thousands."),
    N_("head"): N_("One of the attentions that a Transformer's layer works out side by side."),
    N_("layer"): N_("One stage of a network. It reads the output of the layer before it."),
    N_("logit lens"): N_("A Transformer's prediction, read off early from one of its layers."),
    # Training
    N_("loss"): N_("Cross-entropy, the logarithm of perplexity, in nats: what training makes smaller."),
    N_("gradient"): N_("How fast the loss changes with a weight or an input. Training follows it downhill."),
    N_("batch"): N_("The sequences that a network learns from at once."),
    N_("step"): N_("One update of a network's weights, from one batch."),
    N_("epoch"): N_("One pass over the whole training set."),
    N_("learning rate"): N_("How far each step moves the weights. --rate sets it."),
    N_("BPTT length"): N_("How many tokens back a recurrent network's gradient is taken. --window sets it."),
    N_("vanishing gradient"): N_(
        "The gradient fades with each token back, so distant causes are not learned."
    ),
    N_("overfitting"): N_("Learning the training set by heart, and so doing worse on the validation set."),
    N_("dropout"): N_("Switching off random neurons at each step of training, against overfitting."),
    N_("checkpoint"): N_("A network as it stood at one step. The best on the validation set is the model."),
    N_("memorised"): N_("Most of the sample is in the training set word for word."),
    N_("divergence"): N_("Training that makes the loss go up, as when the learning rate is too high."),
    N_("gradient norm"): N_("The gradient's length, over all the weights: how steep the loss is here."),
    N_("exploding gradient"): N_("Gradients can explode, and throw the weights far off. A preset shows it."),
    N_("gradient clipping"): N_("Scaling a gradient down if its norm is over a bound. --clip sets it."),
    N_("recipe"): N_("How a network is trained: by the textbook's plain step, or tuned for speed."),
    N_("fine-tuning"): N_("Training a copy of a trained network, the base model, on a new corpus."),
    # Evaluation
    N_("perplexity"): N_("As unsure as an even choice among this many tokens. Lower is better."),
    N_("Shannon's game"): N_("Guessing a text's next token, to measure how predictable the text is."),
    N_("geometric mean"): N_("The Nth root of a product of N numbers. Perplexity is that mean of each 1/P."),
    N_("surprisal"): N_("How improbable a token was, in bits: 1 bit is 50%, 2 bits 25%, 10 bits 0.1%."),
    N_("entropy"): N_("The surprisal that the model expects, before the token comes."),
    N_("bits/char"): N_("Surprisal per character, which is fair between models with different tokens."),
    N_("nats"): N_("Like bits, but by the natural logarithm: 1 nat is 1.44 bits."),
    N_("interval"): N_("A 95% confidence interval: the range in which the true value probably lies."),
    N_("self-BLEU"): N_("How much some samples resemble each other, from 0 to 1."),
    N_("Zipf"): N_("How steeply word frequency falls with rank. Higher leans on a few words."),
    N_("copied"): N_("The training set has it word for word."),
    N_("AUC"): N_("How well a number tells a yes from a no: 1 is perfect, and a coin gets 0.5."),
    N_("log scale"): N_("A scale on which equal steps are equal factors, such as 1, 10 and 100."),
    N_("untrained"): N_("The best neuron's score in a network with random weights. r is a correlation."),
    # Decoding
    N_("sampler"): N_("The rules by which one candidate is drawn."),
    N_("sampled"): N_("A candidate's probability of being drawn, after the sampler has changed it."),
    N_("cumulative"): N_(
        "The sum of the probabilities down to here. Top-p cuts where the sum before the cut reaches p."
    ),
    N_("tail"): N_("The many improbable candidates. Together they can hold much of the probability."),
    N_("greedy"): N_("Always taking the most probable candidate."),
    N_("temperature"): N_("Divides the logits. Below 1 favours probable tokens, and above 1 rare ones."),
    N_("top-k"): N_("Only the k most probable candidates may be drawn."),
    N_("top-p"): N_("Only the most probable candidates that add up to p may be drawn."),
    N_("nucleus sampling"): N_("Another name for top-p. The candidates that it keeps are the nucleus."),
    N_("min-p"): N_("Only candidates at least p times as probable as the best may be drawn."),
    N_("beam search"): N_("Follows several texts at once, to find the most probable whole one."),
    N_("beam width"): N_("How many texts beam search keeps at each step. A width of 1 is greedy decoding."),
    N_("pruning"): N_("Dropping the texts that fall outside the beam. A pruned text is never continued."),
    N_("constrained generation"): N_(
        "Generating only text that fits a pattern, or that avoids banned words."
    ),
    N_("ban"): N_("A word or phrase that may not be generated."),
    N_("no-repeat"): N_("Never generating the same n-gram twice."),
    N_("penalty"): N_("One for repetition makes used tokens less probable. One for length helps long texts."),
    N_("branch"): N_("One of the continuations generated from a token. All of them are kept."),
}

#: The terms that each topic's view uses, those that matter most first. A slider's are those of `MODEL`.
_TERMS_OF = {
    Topic.MODEL: (
        "temperature, top-k, top-p, sampled, cumulative, tail, entropy, greedy, "  # not a message
        "candidate, token, min-p, logits"
    ),
    Topic.TOKENS: (
        "corpus, token, vocabulary, sequence, training set, validation set, test set, "  # not a message
        "unknown, subword token, Zipf"
    ),
    Topic.TRAINING: (
        "perplexity, validation set, step, epoch, checkpoint, overfitting, loss, "  # not a message
        "learning rate, fine-tuning, mixture"
    ),
    Topic.TIMELINE: (
        "checkpoint, overfitting, memorised, divergence, gradient norm, gradient clipping, "  # not a message
        "exploding gradient, recipe, learning rate, perplexity, step, epoch"
    ),
    Topic.TRANSFORMER: (
        "Transformer, attention, hidden state, parallel, LSTM, layer, surprisal"  # not a message
    ),
    Topic.COUNTS: "n-gram, context, probability, mle, sparsity, smoothing, </s>",  # not a message
    Topic.SMOOTHING: "smoothing, n-gram, discount, interpolation, back-off, Kneser-Ney, mle",  # not a message
    Topic.BEAM_SEARCH: (
        "beam search, beam width, pruning, greedy, probability, log-prob, penalty, </s>"  # not a message
    ),
    Topic.INSIDE: (
        "heat map, hidden state, neuron, activation, forget gate, clamping, attention, "  # not a message
        "head, layer, logit lens, embedding"
    ),
    Topic.GRADIENT: (
        "vanishing gradient, gradient, forget gate, cell state, hidden state, RNN, "  # not a message
        "LSTM, Transformer, context length, log scale"
    ),
    Topic.SURPRISAL: "surprisal, entropy, perplexity, copied, unknown, rank",  # not a message
    Topic.PERPLEXITY: (
        "perplexity, interval, test set, bits/char, surprisal, unknown, copied, "  # not a message
        "log scale, geometric mean"
    ),
    Topic.REPORT: (
        "greedy, beam search, nucleus sampling, self-BLEU, Zipf, perplexity, interval, "  # not a message
        "test set, bits/char, surprisal, unknown, copied, log scale"
    ),
    Topic.DECODING: (
        "greedy, beam search, temperature, top-k, nucleus sampling, perplexity, "  # not a message
        "self-BLEU, Zipf, copied"
    ),
    Topic.SPARSITY: "sparsity, n-gram, smoothing, mle, add-one, Kneser-Ney, perplexity",  # not a message
    Topic.MEMORY: (
        "context, context length, vanishing gradient, surprisal, RNN, LSTM, Transformer"  # not a message
    ),
    Topic.NEURONS: "neuron, activation, hidden state, AUC, untrained",  # not a message
    Topic.TASKS: "n-gram, RNN, LSTM, Transformer, attention, step",  # not a message
}


def terms_of(topic: Topic) -> list[tuple[Message, Message]]:
    terms = _TERMS_OF.get(topic, _TERMS_OF[Topic.MODEL]).split(", ")
    return [(_(term), _(TERMS[term])) for term in terms]


def glossary() -> dict[Message, Message]:
    """Each term with its meaning, in the user's language, and with the English term that papers use."""
    return {_(term): _meaning(term) for term in TERMS}


def _meaning(term: str) -> Message:
    if _(term) == term:
        return _(TERMS[term])
    # Translators: a line of the glossary, which gives the English term before its meaning.
    return _("({english}) {meaning}", english=term, meaning=_(TERMS[term]))
