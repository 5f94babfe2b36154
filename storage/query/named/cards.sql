/* Which old types dirty cards: estimates. */
SELECT run_id AS run, cards, error_cards, generation, type
FROM card_marks ORDER BY cards DESC LIMIT 50;
