"""The textbook as code: language models from counting to the Transformer. Read the chapters in this order.

     1. tokens.py       text becomes tokens, and tokens become ids
     2. ngram.py        counting n-grams; the chain rule
     3. smoothing.py    from maximum likelihood to Kneser-Ney
     4. perplexity.py   how good a model is
     5. sampling.py     greedy decoding, temperature, top-k, top-p and min-p
     6. generate.py     the loop that generates text
     7. beam.py         beam search
     8. network.py      what every neural model shares: an embedding in, and logits out
     9. feedforward.py  Bengio's feed-forward model
    10. cells.py        Elman's cell, the GRU and the LSTM
    11. recurrent.py    a cell, applied token after token
    12. attention.py    self-attention, and positions
    13. transformer.py  the Transformer
    14. train.py        training by gradient descent

The lines that begin with >>> are examples that you can run. perplexity.py has a whole n-gram model, from a
text to its perplexity, and train.py has a whole neural one. "J&M" is Jurafsky and Martin's textbook, *Speech
and Language Processing*. As there, a letter can mean one thing for n-grams and another for networks: h is a
context in chapters 2 to 4, and a hidden vector from chapter 9 on.

The nextword app runs this code. Where it would be too slow on a real corpus, the app has a *fast
twin* of it, and a test checks that the two agree. You need not read those. docs/architecture.md lists them.
"""
