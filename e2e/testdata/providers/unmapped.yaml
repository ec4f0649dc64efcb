descriptorUrl: https://run.googleapis.com/$discovery/rest?version=v1
