-- The last fortnight that has all its labels. The gates sit here so that a failure spares the quality tables.
SELECT * FROM {{ ref('predictions') }}
WHERE {{ today() }} - day BETWEEN 2 AND 15
