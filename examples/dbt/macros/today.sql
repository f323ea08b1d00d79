{# The var `today` replays the synthetic month night by night. By 1 February every label has arrived. #}
{% macro today() %}DATE '{{ var("today", "2026-02-01") }}'{% endmacro %}
