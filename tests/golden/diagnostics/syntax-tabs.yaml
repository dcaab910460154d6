- from:
	uri: ai-tool:greet
