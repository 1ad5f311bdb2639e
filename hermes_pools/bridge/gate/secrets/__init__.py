"""Finding text that looks like a secret. find.py puts the parts together.

| To teach it | Edit |
|---|---|
| A form that gives itself away: a vendor's prefix, an address, a command's option | `forms.py` |
| A word for a password, key or PIN, in any language | `labels.py` |
| A word that links a label to its value, or that is never a value | `prose.py` |
| What a value looks like, or a harmless thing that resembles one | `values.py` |
| How firmly the words between tie a label to a value, and which link is enough for which shape | `evidence.py` |
| Where a value may stand: after, before, in quotes, in a pair | `sentences.py` |
| A value under a table's heading | `find.py` |
"""
