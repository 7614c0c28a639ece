"""Work for python3: tables of strings and lists, through JSON and back."""
import hashlib
import json

rows = [{"name": f"row {number}", "text": "word " * (number % 300), "parts": list(range(number % 90))} for number in range(20000)]
text = json.dumps(sorted(json.loads(json.dumps(rows)), key=lambda row: row["text"]))
print(hashlib.sha256(text.encode()).hexdigest())
