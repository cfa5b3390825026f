from monitor.charts.skill_charts import by_lead, through_time

__all__ = ["by_lead", "through_time"]
