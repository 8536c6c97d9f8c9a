"""The data that the commands give: plans, audits, surveys and studies."""
