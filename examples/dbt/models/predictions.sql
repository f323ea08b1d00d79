-- Every scored payment so far. The var `today` replays the synthetic month night by night.
SELECT * FROM {{ source('scoring', 'synthetic_transactions') }}
WHERE day <= DATE '{{ var("today", "2026-01-30") }}'
