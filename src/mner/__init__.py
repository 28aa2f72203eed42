"""mner"""
