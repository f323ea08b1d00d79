-- The fortnight that the gates judge. They sit here so that a failure spares daily_quality.
SELECT * FROM {{ ref('predictions') }}
WHERE day > (SELECT max(day) - 14 FROM {{ ref('predictions') }})
