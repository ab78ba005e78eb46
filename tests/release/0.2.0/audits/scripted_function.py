def answer(prompt):
    return f"MANAGE: NO\nVISIT: {('YES', 'NO')[len(prompt) % 2]}\nRESOURCE: NO"
