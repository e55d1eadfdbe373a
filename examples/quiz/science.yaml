- id: gas
  input:
    question: Which gas makes up most of the air?
    options: [oxygen, nitrogen, argon, carbon dioxide]
  expected: B
  tags: [science]
- id: planet
  input:
    question: Which planet is the hottest?
    options: [Mercury, Mars, Venus, Jupiter]
  expected: C
  tags: [science]
- id: bone
  input:
    question: Where is the smallest human bone?
    options: [the ear, the wrist, the foot, the nose]
  expected: A
  tags: [science]
